/* Hands decoded records to Python: many as columns, or one as lists. */
#include "module.h"

/* New bytes that are still to be filled: with a vector, or with the strings of a column. */
typedef struct {
    uint8_t *target;
    const Vec *vec;
    const Column *strings;
} Copy;

static PyObject *plan_copy(Vec *copies, const Vec *vec, bool as_offsets) {
    size_t lead = as_offsets ? 8 : 0;
    Copy copy = {.vec = vec};
    PyObject *bytes = vec->failed ? PyErr_NoMemory() : new_bytes(lead + vec->size, &copy.target);
    if (!bytes) return NULL;
    memset(copy.target, 0, lead);
    copy.target += lead;
    if (vec->size) vec_append(copies, &copy, sizeof copy);
    return bytes;
}

static PyObject *plan_join(Vec *copies, const Column *column) {
    if (column->values.failed || column->strings.failed) return PyErr_NoMemory();
    const Vec *ends = &column->strings;
    Copy copy = {.strings = column};
    PyObject *bytes = new_bytes(ends->size ? load64(ends->data + ends->size - 8) : 0, &copy.target);
    if (bytes) vec_append(copies, &copy, sizeof copy);
    return bytes;
}

/* It needs no GIL. Touching new memory takes a tenth of a scan. */
static void make_copy(Copy copy) {
    if (copy.vec) {
        memcpy(copy.target, copy.vec->data, copy.vec->size);
        return;
    }
    const uint8_t *ends = copy.strings->strings.data;
    for (size_t i = 0, at = 0; i < copy.strings->strings.size / 8; at = load64(ends + i++ * 8)) {
        const void *string = (const void *)(uintptr_t)load64(copy.strings->values.data + i * 8);
        memcpy(copy.target + at, string, load64(ends + i * 8) - at);
    }
}

/* The columns, as a list for each of their buffers, and five int64 figures for each. */
typedef struct {
    PyObject *keys, *values, *string_offsets, *offsets, *rows;
    Vec figures;
} Table;

/* Rows are None if they are 0, 1, 2 and so on, and offsets are None if every list has one value. */
static bool add_column(Table *table, Name *name, int kind, Vec *copies) {
    Column *column = &name->columns[kind];
    if (column->rows.failed || column->ends.failed) return PyErr_NoMemory() != NULL;
    size_t count = column->rows.size / 4;
    bool dense = true, single = true, is_bytes = kind == KIND_BYTES;
    for (size_t i = 0; i < count; i++) {
        dense &= load32(column->rows.data + i * 4) == i;
        single &= load64(column->ends.data + i * 8) == i + 1;
    }
    int64_t size = (int64_t)(column->values.size / (kind == KIND_FLOAT ? 4 : 8));
    int64_t figures[] = {name->sequence, kind, (int64_t)count + column->plain, size, single};
    vec_append(&table->figures, figures, sizeof figures);
    const char *key = (const char *)name->key.at;
    if (is_bytes && !append(table->string_offsets, plan_copy(copies, &column->strings, true)))
        return false;
    return append(table->keys, PyBytes_FromStringAndSize(key, (Py_ssize_t)span_size(name->key))) &&
           append(table->values, is_bytes ? plan_join(copies, column)
                                          : plan_copy(copies, &column->values, false)) &&
           append(table->offsets,
                  single ? Py_NewRef(Py_None) : plan_copy(copies, &column->ends, true)) &&
           append(table->rows,
                  dense ? Py_NewRef(Py_None) : plan_copy(copies, &column->rows, false));
}

static bool collect(Decoder *decoder, Table *table, PyObject *steps, Vec *copies) {
    for (size_t i = 0; i < decoder->name_count; i++) {
        Name *name = ((Name **)decoder->names.data)[i];
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            Column *column = &name->columns[kind];
            bool used = column->plain || column->rows.size || column->rows.failed;
            if (used && !name->unwanted && !add_column(table, name, kind, copies)) return false;
        }
        if (name->sequence &&
            !append(steps, Py_BuildValue("y#NN", name->key.at, (Py_ssize_t)span_size(name->key),
                                         release(&name->step_rows, false),
                                         release(&name->step_counts, false))))
            return false;
    }
    return !copies->failed || PyErr_NoMemory();
}

enum { MAX_WANTED = 256 };

/* Returns the rows that do not parse and, only if there are none, the columns and steps. Last comes
 * the count of records in which no feature has a kind. Keys and their offsets may be given, and
 * then only those columns are returned. */
PyObject *py_decode(PyObject *self, PyObject *args) {
    Input data, starts, sizes, keys = {0}, key_offsets = {0};
    int with_lists;
    Py_ssize_t max_names;
    if (!PyArg_ParseTuple(args, "y#y#y#pn|y#y#", INPUT(data), INPUT(starts), INPUT(sizes),
                          &with_lists, &max_names, INPUT(keys), INPUT(key_offsets)))
        return NULL;
    Py_ssize_t count = starts.size / 8;
    if (sizes.size != starts.size || count > INT32_MAX) return refuse("wrong number of records");
    for (Py_ssize_t i = 0; i < count; i++) {
        int64_t start = item(starts, i), size = item(sizes, i);
        if (start < 0 || size < 0 || size > data.size - start)
            return refuse("a record is outside the data");
    }
    Decoder decoder = {.with_lists = with_lists, .max_names = (size_t)max_names};
    decoder.records = (size_t)count;
    Span wanted[MAX_WANTED];
    if (key_offsets.at) {
        Py_ssize_t key_count = count_runs(key_offsets, keys.size);
        if (key_count < 0) return NULL;
        if (key_count > MAX_WANTED) return refuse("too many keys");
        for (Py_ssize_t i = 0; i < key_count; i++) wanted[i] = run_at(keys, key_offsets, i, 1);
        decoder.wanted = wanted;
        decoder.wanted_count = (size_t)key_count;
    }
    Py_ssize_t kindless = 0;
    Vec invalid = {0}, copies = {0};
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < count && !decoder.too_many_names && !decoder.out_of_memory; i++) {
        const uint8_t *at = data.at + item(starts, i);
        if (!decode_record(&decoder, (int32_t)i, (Span){at, at + item(sizes, i)}))
            vec_push64(&invalid, i);
        kindless += !decoder.row_has_kind;
    }
    Py_END_ALLOW_THREADS
    PyObject *result = NULL, *steps = PyList_New(0);
    Table table = {PyList_New(0), PyList_New(0), PyList_New(0), PyList_New(0), PyList_New(0)};
    PyObject *lists = Py_BuildValue("NNNNN", table.keys, table.values, table.string_offsets,
                                    table.offsets, table.rows);
    if (decoder.too_many_names)
        PyErr_SetString(PyExc_OverflowError, "too many feature names");
    else if (decoder.out_of_memory || invalid.failed || !lists || !steps)
        PyErr_NoMemory();
    else if (invalid.size || collect(&decoder, &table, steps, &copies))
        result = Py_BuildValue("NONOn", release(&invalid, false), lists,
                               release(&table.figures, false), steps, kindless);
    Py_BEGIN_ALLOW_THREADS
    for (size_t i = 0; result && i < copies.size / sizeof(Copy); i++)
        make_copy(((Copy *)copies.data)[i]);
    free(copies.data);
    free(invalid.data);
    free(table.figures.data);
    decoder_free(&decoder);
    Py_END_ALLOW_THREADS
    Py_XDECREF(lists);
    Py_XDECREF(steps);
    return result;
}

static PyObject *value_at(const Column *column, int kind, size_t i) {
    const uint8_t *at = column->values.data;
    float narrow;
    if (kind == KIND_INT) return PyLong_FromLongLong((int64_t)load64(at + i * 8));
    if (kind == KIND_FLOAT) return memcpy(&narrow, at + i * 4, 4), PyFloat_FromDouble(narrow);
    uint64_t start = i ? load64(column->strings.data + i * 8 - 8) : 0;
    return PyBytes_FromStringAndSize((const char *)(uintptr_t)load64(at + i * 8),
                                     (Py_ssize_t)(load64(column->strings.data + i * 8) - start));
}

/* Appends a list of values for each of a column's entries. */
static bool append_entries(PyObject *lists, const Column *column, int kind) {
    if (column->values.failed || column->strings.failed || column->ends.failed)
        return PyErr_NoMemory() != NULL;
    size_t entries = (size_t)column->plain + column->ends.size / 8;
    for (size_t entry = 0, start = 0; entry < entries; entry++) {
        size_t end = column->plain ? entry + 1 : load64(column->ends.data + entry * 8);
        PyObject *items = PyList_New((Py_ssize_t)(end - start));
        for (size_t i = start; items && i < end; i++) {
            PyObject *value = value_at(column, kind, i);
            if (!value || PyList_SetItem(items, (Py_ssize_t)(i - start), value) < 0)
                Py_CLEAR(items);
        }
        if (!append(lists, items)) return false;
        start = end;
    }
    return true;
}

/* One record as a list of (key, is a feature list, kind, a list of values for each entry). None if
 * it does not parse, or if a feature list's steps differ in kind, since columns lose that order. */
PyObject *py_parse(PyObject *self, PyObject *args) {
    Input data;
    int with_lists;
    if (!PyArg_ParseTuple(args, "y#p", INPUT(data), &with_lists)) return NULL;
    Decoder decoder = {.with_lists = with_lists, .max_names = SIZE_MAX};
    bool is_plain = decode_record(&decoder, 0, span_of(data));
    PyObject *result = decoder.out_of_memory ? PyErr_NoMemory() : PyList_New(0);
    for (size_t i = 0; result && is_plain && i < decoder.name_count; i++) {
        Name *name = ((Name **)decoder.names.data)[i];
        int kind = KIND_NONE, kinds = 0;
        for (int each = 0; each < KIND_COUNT; each++) {
            Column *column = &name->columns[each];
            if (column->plain || column->ends.size || column->ends.failed) kind = each, kinds++;
        }
        is_plain = kinds < 2;
        PyObject *lists = PyList_New(0);
        if (!lists || !append_entries(lists, &name->columns[kind], kind) ||
            !append(result, Py_BuildValue("y#iiO", name->key.at, (Py_ssize_t)span_size(name->key),
                                          name->sequence, kind, lists)))
            Py_CLEAR(result);
        Py_XDECREF(lists);
    }
    decoder_free(&decoder);
    if (!result || is_plain) return result;
    Py_DECREF(result);
    Py_RETURN_NONE;
}
