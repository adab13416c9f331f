/* The Python face of the extension. Arrays come in as bytes or NumPy arrays, and go out as bytes:
 * the stable ABI of Python 3.10 has no buffer protocol. Every index is checked here. */
#ifndef TFX_INSPECT_MODULE_H
#define TFX_INSPECT_MODULE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "native.h"

/* Before 3.13, only these take the "#" formats. Later headers no longer choose them, so a
 * wheel built there would fail on the older Pythons that its tag promises. */
#if PY_VERSION_HEX >= 0x030D0000
PyAPI_FUNC(int) _PyArg_ParseTuple_SizeT(PyObject *, const char *, ...);
PyAPI_FUNC(int) _PyArg_Parse_SizeT(PyObject *, const char *, ...);
PyAPI_FUNC(PyObject *) _Py_BuildValue_SizeT(const char *, ...);
#define PyArg_ParseTuple _PyArg_ParseTuple_SizeT
#define PyArg_Parse _PyArg_Parse_SizeT
#define Py_BuildValue _Py_BuildValue_SizeT
#endif

typedef struct {
    const uint8_t *at;
    Py_ssize_t size;
} Input;

#define INPUT(input) &(input).at, &(input).size

static inline Span span_of(Input input) { return (Span){input.at, input.at + input.size}; }
static inline int64_t item(Input array, Py_ssize_t i) { return (int64_t)load64(array.at + i * 8); }

static inline PyObject *refuse(const char *message) {
    PyErr_SetString(PyExc_ValueError, message);
    return NULL;
}

static inline PyObject *new_bytes(size_t size, void *pointer) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    char *data = bytes ? PyBytes_AsString(bytes) : NULL;
    memcpy(pointer, &data, sizeof data);
    return bytes;
}

/* Frees the vector and returns its content, with `as_offsets` after a leading 0. */
static inline PyObject *release(Vec *vec, bool as_offsets) {
    size_t lead = as_offsets ? 8 : 0;
    char *data = NULL;
    PyObject *bytes = vec->failed ? PyErr_NoMemory() : new_bytes(lead + vec->size, &data);
    if (bytes) {
        memset(data, 0, lead);
        if (vec->size) memcpy(data + lead, vec->data, vec->size);
    }
    free(vec->data);
    *vec = (Vec){0};
    return bytes;
}

/* The number of runs that ascending `offsets` mark in `limit` items, or -1 with an error. */
static inline Py_ssize_t count_runs(Input offsets, Py_ssize_t limit) {
    Py_ssize_t count = offsets.size / 8 - 1;
    bool valid = count >= 0 && item(offsets, 0) >= 0 && item(offsets, count) <= limit;
    for (Py_ssize_t i = 0; i < count; i++) valid &= item(offsets, i) <= item(offsets, i + 1);
    if (!valid) refuse("the offsets do not fit the data");
    return valid ? count : -1;
}

static inline Span run_at(Input data, Input offsets, Py_ssize_t i, int width) {
    return (Span){data.at + item(offsets, i) * width, data.at + item(offsets, i + 1) * width};
}

static inline bool append(PyObject *list, PyObject *value) {
    bool done = value && PyList_Append(list, value) == 0;
    Py_XDECREF(value);
    return done;
}

/* module_decode.c */
PyObject *py_decode(PyObject *self, PyObject *args);
PyObject *py_parse(PyObject *self, PyObject *args);

/* module_tables.c */
PyObject *py_summarise(PyObject *self, PyObject *args);
PyObject *py_find_records(PyObject *self, PyObject *args);
PyObject *py_summed_hashes(PyObject *self, PyObject *args);
PyObject *py_join_points(PyObject *self, PyObject *args);
PyObject *py_describe_points(PyObject *self, PyObject *args);
PyObject *py_read_points(PyObject *self, PyObject *args);
PyObject *py_commonest(PyObject *self, PyObject *args);
PyObject *py_distances(PyObject *self, PyObject *args);

#endif
