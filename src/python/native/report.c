// The parts of a call's report. Each is None if it is not there.
#include "native.h"

PyObject *native_summary(PyObject *Py_UNUSED(module), PyObject *arguments) {
    native_call *call;
    if (!PyArg_ParseTuple(arguments, "O&", native_call_of, &call))
        return nullptr;
    return call->report ? Py_BuildValue("NN", native_text(rgd_report_text(call->report)),
                                        native_text(rgd_report_json(call->report)))
                        : Py_NewRef(Py_None);
}

PyObject *native_file(PyObject *Py_UNUSED(module), PyObject *arguments) {
    native_call *call;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", native_call_of, &call, &name))
        return nullptr;
    return native_text(call->report ? rgd_report_file(call->report, name) : nullptr);
}

PyObject *native_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    native_call *call;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", native_call_of, &call, &name))
        return nullptr;
    if (!call->report)
        return Py_NewRef(Py_None);
    const rgd_array *samples = rgd_report_samples(call->report, name);
    if (samples)
        return Py_BuildValue("Ni(LL)", PyLong_FromVoidPtr((void *)samples->values),
                             samples->value_bytes, samples->rows, samples->columns);
    size_t count;
    const double *values = rgd_report_array(call->report, name, &count);
    return values ? Py_BuildValue("Ni(n)", PyLong_FromVoidPtr((void *)values), (int)sizeof *values,
                                  (Py_ssize_t)count)
                  : Py_NewRef(Py_None);
}
