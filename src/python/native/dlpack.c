// Looks into a DLPack capsule without consuming it, so the producer's memory lives as long as the
// capsule does.
#include "native.h"

// The standard's DLTensor, with which the content of a "dltensor" capsule begins.
typedef struct {
    char *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; // in entries; null for row-major
    uint64_t byte_offset;
} dl_tensor;

static PyObject *tuple_of(const int64_t *values, int32_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; i < count && tuple; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *native_read_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O", &capsule))
        return nullptr;
    const dl_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor)
        return nullptr;
    return Py_BuildValue("K(iii)NN", (unsigned long long)tensor->data + tensor->byte_offset,
                         tensor->type_code, tensor->bits, tensor->lanes,
                         tuple_of(tensor->shape, tensor->rank),
                         tuple_of(tensor->strides, tensor->strides ? tensor->rank : 0));
}
