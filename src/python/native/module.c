#include "native.h"

#include <string.h>

PyObject *native_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                : Py_NewRef(Py_None);
}

PyObject *native_raise(const rgd_error *error) {
    return PyErr_Format(error->status == RGD_BAD_INPUT ? PyExc_ValueError : PyExc_RuntimeError,
                        "%s", error->message);
}

static PyMethodDef functions[] = {
    {"begin", native_begin, METH_VARARGS},
    {"set", native_set, METH_VARARGS},
    {"set_array", native_set_array, METH_VARARGS},
    {"option_at", native_option_at, METH_VARARGS},
    {"run", native_run, METH_VARARGS},
    {"summary", native_summary, METH_VARARGS},
    {"file", native_file, METH_VARARGS},
    {"array", native_array, METH_VARARGS},
    {"read_dlpack", native_read_dlpack, METH_VARARGS},
    {},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "relugd._native", .m_methods = functions};

#define CONSTANT(name) {#name, RGD_##name}
static const struct {
    const char *name;
    long value;
} CONSTANTS[] = {
    CONSTANT(TRAIN),   CONSTANT(GRAD),  CONSTANT(SAMPLE), CONSTANT(SWEEP),  CONSTANT(FIT),
    CONSTANT(PREDICT), CONSTANT(FLOAT), CONSTANT(BFLOAT), CONSTANT(SIGNED), CONSTANT(UNSIGNED),
};

PyMODINIT_FUNC PyInit__native();
PyMODINIT_FUNC PyInit__native() {
    PyObject *module = PyModule_Create(&definition);
    bool failed = !module || PyModule_AddStringConstant(module, "VERSION", rgd_version());
    for (size_t i = 0; i < sizeof CONSTANTS / sizeof *CONSTANTS && !failed; i++)
        failed = PyModule_AddIntConstant(module, CONSTANTS[i].name, CONSTANTS[i].value);
    if (failed)
        Py_CLEAR(module);
    return module;
}
