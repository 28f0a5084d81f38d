// The extension module relugd._native: the parts of a call that Python cannot do safely itself.
#pragma once

#include <Python.h>

#include <relugd/relugd.h>

// One use of a command. Python holds it in a capsule.
typedef struct {
    rgd_settings *settings;
    rgd_report *report; // null until the command has made one
} native_call;

// A converter for PyArg_ParseTuple's "O&", from the capsule to a native_call *.
int native_call_of(PyObject *capsule, void *call);

// Sets the exception that suits the error, and returns null.
PyObject *native_raise(const rgd_error *error);

// None for null. A path or a shortened message need not be valid UTF-8.
PyObject *native_text(const char *text);

// The module's functions, which relugd/_native.pyi describes.
typedef PyObject *native_function(PyObject *module, PyObject *arguments);
native_function native_begin, native_set, native_set_array, native_option_at; // settings.c
native_function native_run;                                                   // run.c
native_function native_summary, native_file, native_array;                    // report.c
native_function native_read_dlpack;                                           // dlpack.c
