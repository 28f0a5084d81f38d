// Runs a command without the GIL. Whatever Python raises meanwhile stays pending in this thread,
// cancels the command, and is raised when that returns.
#include "native.h"

#include <omp.h>

// Each look may have to wait 5 ms for a busy thread to give up the GIL.
constexpr double SECONDS_BETWEEN_LOOKS = 0.1;

typedef struct {
    PyThreadState *thread;
    PyObject *listener;
    int handles_signals;
    double last_look;
    bool raised;
} watch;

static void tell(watch *w, const char *line, bool is_warning) {
    if (w->raised)
        return;
    PyEval_RestoreThread(w->thread);
    PyObject *answer =
        PyObject_CallFunction(w->listener, "NN", native_text(line), PyBool_FromLong(is_warning));
    w->raised = !answer;
    Py_XDECREF(answer);
    w->thread = PyEval_SaveThread();
}

static void note(void *context, const char *line) {
    tell(context, line, false);
}

static void warn(void *context, const char *line) {
    tell(context, line, true);
}

static bool may_go_on(void *context, const rgd_progress *Py_UNUSED(progress)) {
    watch *w = context;
    if (w->handles_signals && !w->raised &&
        omp_get_wtime() - w->last_look > SECONDS_BETWEEN_LOOKS) {
        PyEval_RestoreThread(w->thread);
        w->raised = PyErr_CheckSignals() != 0;
        w->thread = PyEval_SaveThread();
        w->last_look = omp_get_wtime();
    }
    return !w->raised;
}

static rgd_command_function *function_of(int command) {
    switch (command) {
    case RGD_TRAIN:
        return rgd_train;
    case RGD_GRAD:
        return rgd_grad;
    case RGD_SAMPLE:
        return rgd_sample;
    case RGD_SWEEP:
        return rgd_sweep;
    case RGD_FIT:
        return rgd_fit;
    case RGD_PREDICT:
        return rgd_predict;
    default:
        return nullptr;
    }
}

PyObject *native_run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    native_call *call;
    int command, one_thread;
    watch w = {.last_look = omp_get_wtime()};
    if (!PyArg_ParseTuple(arguments, "O&iOpp", native_call_of, &call, &command, &w.listener,
                          &w.handles_signals, &one_thread))
        return nullptr;
    rgd_command_function *function = function_of(command);
    if (!function || call->report)
        return PyErr_Format(PyExc_SystemError, "a call runs one known command");

    const int threads = omp_get_max_threads(), levels = omp_get_max_active_levels();
    if (one_thread) {
        omp_set_num_threads(1);
        omp_set_max_active_levels(0); // even where the settings ask for more
    }
    const rgd_observer observer = {note, may_go_on, &w, warn};
    rgd_error error;
    w.thread = PyEval_SaveThread();
    const rgd_status status = function(call->settings, &observer, &call->report, &error);
    PyEval_RestoreThread(w.thread);
    if (one_thread) {
        omp_set_num_threads(threads);
        omp_set_max_active_levels(levels);
    }
    if (w.raised)
        return nullptr;
    return status == RGD_OK ? Py_NewRef(Py_None) : native_raise(&error);
}
