// A call's life, and its settings.
#include "native.h"

#include <stdlib.h>

static const char CAPSULE[] = "relugd.call";

int native_call_of(PyObject *capsule, void *call) {
    return (*(native_call **)call = PyCapsule_GetPointer(capsule, CAPSULE)) != nullptr;
}

// In C, since a Ctrl-C that lands in a Python finaliser is lost.
static void end_call(PyObject *capsule) {
    native_call *call = PyCapsule_GetPointer(capsule, CAPSULE);
    rgd_report_destroy(call->report);
    rgd_settings_destroy(call->settings);
    free(call);
}

PyObject *native_begin(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int keeps_output;
    if (!PyArg_ParseTuple(arguments, "p", &keeps_output))
        return nullptr;
    native_call *call = calloc(1, sizeof *call);
    PyObject *capsule = call ? PyCapsule_New(call, CAPSULE, end_call) : nullptr;
    if (!capsule)
        free(call);
    else if (!(call->settings = rgd_settings_create()))
        Py_CLEAR(capsule);
    else if (keeps_output)
        rgd_keep_output(call->settings);
    return capsule ? capsule : PyErr_NoMemory();
}

PyObject *native_set(PyObject *Py_UNUSED(module), PyObject *arguments) {
    native_call *call;
    const char *name, *value;
    if (!PyArg_ParseTuple(arguments, "O&sy", native_call_of, &call, &name, &value))
        return nullptr;
    rgd_error error;
    return rgd_set(call->settings, name, value, &error) ? native_raise(&error) : Py_NewRef(Py_None);
}

// A bytearray of pointers into a tuple of bytes.
static PyObject *point_to_each(PyObject *names) {
    const Py_ssize_t count = PyTuple_Size(names);
    PyObject *table = PyByteArray_FromStringAndSize(nullptr, count * (Py_ssize_t)sizeof(char *));
    for (Py_ssize_t i = 0; i < count && table; i++) {
        char **pointers = (char **)PyByteArray_AsString(table);
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(names, i), &pointers[i], nullptr) != 0)
            Py_CLEAR(table);
    }
    return table;
}

PyObject *native_set_array(PyObject *Py_UNUSED(module), PyObject *arguments) {
    native_call *call;
    const char *name;
    PyObject *address, *names;
    rgd_array array = {};
    int kind, big_endian;
    if (!PyArg_ParseTuple(arguments, "O&s(Oii(LL)(LL)pi)O!", native_call_of, &call, &name, &address,
                          &kind, &array.value_bytes, &array.rows, &array.columns, &array.row_stride,
                          &array.column_stride, &big_endian, &array.gpu, &PyTuple_Type, &names))
        return nullptr;
    array.values = PyLong_AsVoidPtr(address);
    array.kind = (rgd_number_kind)kind;
    array.big_endian = big_endian;
    PyObject *table = PyErr_Occurred() ? nullptr : point_to_each(names);
    if (!table)
        return nullptr;
    if (PyTuple_Size(names) == array.columns)
        array.names = (const char *const *)PyByteArray_AsString(table);
    rgd_error error;
    if (rgd_set_array(call->settings, name, &array, &error) == RGD_OK)
        return table;
    Py_DECREF(table);
    return native_raise(&error);
}

PyObject *native_option_at(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return nullptr;
    const rgd_option *option = rgd_option_at((size_t)index);
    return option ? Py_BuildValue("szzssI", option->name, option->argument, option->initial,
                                  option->group, option->help, option->commands)
                  : Py_NewRef(Py_None);
}
