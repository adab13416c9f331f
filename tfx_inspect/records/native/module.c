/* The extension's table of functions, and the Python face of each inner loop. */
#include "module.h"

static PyObject *py_choose_crc(PyObject *self, PyObject *args) {
    int allow_hardware;
    if (!PyArg_ParseTuple(args, "p", &allow_hardware)) return NULL;
    return PyUnicode_FromString(crc_choose(allow_hardware));
}

static PyObject *py_masked_crc(PyObject *self, PyObject *args) {
    Input data;
    if (!PyArg_ParseTuple(args, "y#", INPUT(data))) return NULL;
    return PyLong_FromUnsignedLong(masked_crc(data.at, (size_t)data.size));
}

static PyObject *py_scan_frames(PyObject *self, PyObject *args) {
    Input data;
    Py_ssize_t start;
    unsigned long long max_size;
    Vec starts = {0}, sizes = {0};
    int reason;
    if (!PyArg_ParseTuple(args, "y#nK", INPUT(data), &start, &max_size)) return NULL;
    if (start < 0 || start > data.size) return refuse("the start is outside the data");
    size_t position = (size_t)start;
    Py_BEGIN_ALLOW_THREADS
    reason = scan_frames(span_of(data), &position, max_size, &starts, &sizes);
    Py_END_ALLOW_THREADS
    return Py_BuildValue("NNni", release(&starts, false), release(&sizes, false),
                         (Py_ssize_t)position, reason);
}

static PyObject *py_find_header(PyObject *self, PyObject *args) {
    Input data;
    Py_ssize_t start, stop;
    int64_t found;
    if (!PyArg_ParseTuple(args, "y#nn", INPUT(data), &start, &stop)) return NULL;
    if (start < 0 || stop < 0) return refuse("the range is outside the data");
    if (stop < data.size) data.size = stop;
    Py_BEGIN_ALLOW_THREADS
    found = find_header(span_of(data), (size_t)start);
    Py_END_ALLOW_THREADS
    return PyLong_FromLongLong(found);
}

/* False, with an error, unless each payload lies within the data. */
static bool payloads_fit(Input data, Input starts, Input sizes) {
    if (starts.size != sizes.size) return refuse("there must be a size for each start");
    for (Py_ssize_t i = 0; i < starts.size / 8; i++) {
        int64_t start = item(starts, i), size = item(sizes, i);
        if (start < 0 || size < 0 || start > data.size || size > data.size - start)
            return refuse("a payload is outside the data");
    }
    return true;
}

static PyObject *py_splice(PyObject *self, PyObject *args) {
    Input data, starts, sizes, keys, key_offsets, added, added_offsets;
    int in_lists;
    if (!PyArg_ParseTuple(args, "y#y#y#y#y#y#y#p", INPUT(data), INPUT(starts), INPUT(sizes),
                          INPUT(keys), INPUT(key_offsets), INPUT(added), INPUT(added_offsets),
                          &in_lists))
        return NULL;
    if (!payloads_fit(data, starts, sizes)) return NULL;
    Py_ssize_t key_count = count_runs(key_offsets, keys.size);
    Py_ssize_t count = key_count < 0 ? -1 : count_runs(added_offsets, added.size);
    if (count < 0) return NULL;
    if (count != starts.size / 8) return refuse("there must be an addition for each payload");
    Span *spans = malloc(((size_t)key_count + 1) * sizeof(Span));
    if (!spans) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < key_count; i++) spans[i] = run_at(keys, key_offsets, i, 1);
    Splice splice = {spans, (size_t)key_count, in_lists, {0}};
    Vec out = {0}, ends = {0};
    bool parses = true;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < count && parses; i++) {
        const uint8_t *at = data.at + item(starts, i);
        Span record = {at, at + item(sizes, i)};
        parses = splice_record(record, run_at(added, added_offsets, i, 1), &splice, &out);
        vec_push64(&ends, (int64_t)out.size);
    }
    Py_END_ALLOW_THREADS
    out.failed |= splice.kept.failed;
    free(spans);
    free(splice.kept.data);
    PyObject *result = Py_BuildValue("NN", release(&out, false), release(&ends, true));
    if (parses || !result) return result;
    Py_DECREF(result);
    return refuse("a payload does not parse");
}

static PyObject *py_write_frames(PyObject *self, PyObject *args) {
    Input data, starts, sizes;
    size_t total = 0;
    uint8_t *out = NULL;
    if (!PyArg_ParseTuple(args, "y#y#y#", INPUT(data), INPUT(starts), INPUT(sizes))) return NULL;
    if (!payloads_fit(data, starts, sizes)) return NULL;
    for (Py_ssize_t i = 0; i < starts.size / 8; i++)
        total += FRAME_HEADER + (size_t)item(sizes, i) + FRAME_FOOTER;
    PyObject *result = new_bytes(total, &out);
    if (!result) return NULL;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < starts.size / 8; i++) {
        const uint8_t *at = data.at + item(starts, i);
        out = write_frame(out, (Span){at, at + item(sizes, i)});
    }
    Py_END_ALLOW_THREADS
    return result;
}

/* False, with an error, unless there are some numbers of a known type. */
static bool numbers_of(Input input, int type, Numbers *numbers) {
    *numbers = (Numbers){input.at, (size_t)input.size / (type == 'f' ? 4 : 8), (char)type};
    bool is_known = type == 'f' || type == 'd' || type == 'q' || type == 'Q';
    return (numbers->count && is_known) || refuse("there are no numbers of a known type");
}

/* Handing over the GIL costs more than a short loop does. */
static PyThreadState *unlock_if_long(Numbers numbers) {
    return numbers.count > 1 << 13 ? PyEval_SaveThread() : NULL;
}

static void lock_again(PyThreadState *state) {
    if (state) PyEval_RestoreThread(state);
}

static PyObject *py_find_notable(PyObject *self, PyObject *args) {
    Input input, seen;
    Numbers numbers;
    int type;
    double start, scale;
    Sightings found = {0};
    if (!PyArg_ParseTuple(args, "y#Cddy#", INPUT(input), &type, &start, &scale, INPUT(seen)) ||
        !numbers_of(input, type, &numbers))
        return NULL;
    for (Py_ssize_t i = 0; i < seen.size / 8; i++)
        found.seen[item(seen, i) & ((1 << CELL_BITS) - 1)] = true;
    PyThreadState *state = unlock_if_long(numbers);
    find_notable(numbers, start, scale, &found);
    lock_again(state);
    Py_ssize_t size = (Py_ssize_t)found.count * 8;
    return Py_BuildValue("nnny#y#", (Py_ssize_t)found.lowest, (Py_ssize_t)found.highest,
                         (Py_ssize_t)found.non_finite, found.cells, size, found.positions, size);
}

static PyObject *py_hash_runs(PyObject *self, PyObject *args) {
    Input data, offsets;
    int width;
    unsigned long long seed;
    uint64_t *hashes = NULL;
    if (!PyArg_ParseTuple(args, "y#y#iK", INPUT(data), INPUT(offsets), &width, &seed)) return NULL;
    if (width < 1) return refuse("the width must be positive");
    Py_ssize_t count = count_runs(offsets, data.size / width);
    PyObject *result = count < 0 ? NULL : new_bytes((size_t)count * 8, &hashes);
    if (!result) return NULL;
    /* Handing over the GIL costs more than a short loop does. */
    PyThreadState *state = data.size > 1 << 15 ? PyEval_SaveThread() : NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        Span run = run_at(data, offsets, i, width);
        size_t size = span_size(run); /* One number is the usual run, and then needs no loop. */
        hashes[i] = size == 4   ? hash_bytes(run.at, 4, seed)
                    : size == 8 ? hash_bytes(run.at, 8, seed)
                                : hash_bytes(run.at, size, seed);
    }
    lock_again(state);
    return result;
}

static bool codes_fit(Input codes, Py_ssize_t size) {
    uint32_t highest = 0;
    for (Py_ssize_t i = 0; i < codes.size / 4; i++)
        if (load32(codes.at + i * 4) > highest) highest = load32(codes.at + i * 4);
    return size >= 0 && size <= INT32_MAX && (codes.size < 4 || highest < size);
}

static PyObject *py_count_codes(PyObject *self, PyObject *args) {
    Input codes;
    Py_ssize_t size;
    int64_t *counts = NULL;
    if (!PyArg_ParseTuple(args, "y#n", INPUT(codes), &size)) return NULL;
    if (!codes_fit(codes, size)) return refuse("a code is outside the table");
    PyObject *result = new_bytes((size_t)size * 8, &counts);
    if (!result) return NULL;
    Py_BEGIN_ALLOW_THREADS
    memset(counts, 0, (size_t)size * 8);
    for (Py_ssize_t i = 0; i < codes.size / 4; i++) counts[load32(codes.at + i * 4)]++;
    Py_END_ALLOW_THREADS
    return result;
}

static PyObject *py_look_up(PyObject *self, PyObject *args) {
    Input table, codes;
    uint32_t *found = NULL;
    if (!PyArg_ParseTuple(args, "y#y#", INPUT(table), INPUT(codes))) return NULL;
    if (!codes_fit(codes, table.size / 4)) return refuse("a code is outside the table");
    PyObject *result = new_bytes((size_t)(codes.size / 4 * 4), &found);
    if (!result) return NULL;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < codes.size / 4; i++)
        found[i] = load32(table.at + (size_t)load32(codes.at + i * 4) * 4);
    Py_END_ALLOW_THREADS
    return result;
}

static PyObject *py_string_traits(PyObject *self, PyObject *args) {
    Input data, offsets;
    uint8_t *traits = NULL;
    int64_t *characters = NULL;
    if (!PyArg_ParseTuple(args, "y#y#", INPUT(data), INPUT(offsets))) return NULL;
    Py_ssize_t count = count_runs(offsets, data.size);
    if (count < 0) return NULL;
    PyObject *result = Py_BuildValue("NN", new_bytes((size_t)count, &traits),
                                     new_bytes((size_t)count * 8, &characters));
    if (!result) return NULL;
    PyThreadState *state = data.size > 1 << 15 ? PyEval_SaveThread() : NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        traits[i] = string_traits(run_at(data, offsets, i, 1), &characters[i]);
    lock_again(state);
    return result;
}

static PyObject *py_take_strings(PyObject *self, PyObject *args) {
    Input data, offsets, indices;
    size_t size = 0;
    uint8_t *taken = NULL;
    if (!PyArg_ParseTuple(args, "y#y#y#", INPUT(data), INPUT(offsets), INPUT(indices))) return NULL;
    Py_ssize_t count = count_runs(offsets, data.size);
    if (count < 0) return NULL;
    for (Py_ssize_t i = 0; i < indices.size / 8; i++) {
        if (item(indices, i) < 0 || item(indices, i) >= count) return refuse("no such string");
        size += span_size(run_at(data, offsets, (Py_ssize_t)item(indices, i), 1));
    }
    PyObject *result = new_bytes(size, &taken);
    PyThreadState *state = result && size > 1 << 15 ? PyEval_SaveThread() : NULL;
    for (Py_ssize_t i = 0; result && i < indices.size / 8; i++) {
        Span run = run_at(data, offsets, (Py_ssize_t)item(indices, i), 1);
        memcpy(taken, run.at, span_size(run));
        taken += span_size(run);
    }
    lock_again(state);
    return result;
}

static PyObject *py_group_keys(PyObject *self, PyObject *args) {
    Input keys;
    int32_t *codes = NULL;
    Vec firsts = {0};
    if (!PyArg_ParseTuple(args, "y#", INPUT(keys))) return NULL;
    size_t count = (size_t)keys.size / 8;
    if (count > INT32_MAX || (uintptr_t)keys.at % 8) return refuse("too many keys, or unaligned");
    PyObject *result = new_bytes(count * 4, &codes);
    if (!result) return NULL;
    Py_BEGIN_ALLOW_THREADS
    if (!group_keys((const uint64_t *)keys.at, count, codes, &firsts)) firsts.failed = true;
    Py_END_ALLOW_THREADS
    return Py_BuildValue("NN", result, release(&firsts, false));
}

static PyObject *py_repeated_hashes(PyObject *self, PyObject *args) {
    PyObject *arrays;
    Vec runs = {0}, repeated = {0};
    if (!PyArg_ParseTuple(args, "O!", &PyTuple_Type, &arrays)) return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(arrays); i++) {
        Input hashes;
        if (!PyArg_Parse(PyTuple_GetItem(arrays, i), "y#", INPUT(hashes)))
            return free(runs.data), NULL;
        Span run = span_of(hashes);
        vec_append(&runs, &run, sizeof run);
    }
    Py_BEGIN_ALLOW_THREADS
    if (runs.size) repeated_hashes((const Span *)runs.data, runs.size / sizeof(Span), &repeated);
    Py_END_ALLOW_THREADS
    repeated.failed |= runs.failed;
    free(runs.data);
    return release(&repeated, false);
}

static PyObject *py_split_words(PyObject *self, PyObject *args) {
    Input data, offsets;
    int64_t *counts = NULL;
    Words words = {0};
    if (!PyArg_ParseTuple(args, "y#y#", INPUT(data), INPUT(offsets))) return NULL;
    if (data.size > INT32_MAX) return refuse("too much text");
    Py_ssize_t count = count_runs(offsets, data.size);
    PyObject *result = count < 0 ? NULL : new_bytes((size_t)count * 8, &counts);
    if (!result) return NULL;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < count; i++)
        counts[i] = split_words(&words, run_at(data, offsets, i, 1));
    Py_END_ALLOW_THREADS
    words.codes.failed |= words.groups.failed || words.scratch.failed;
    groups_free(&words.groups);
    free(words.scratch.data);
    return Py_BuildValue("NNNN", result, release(&words.codes, false), release(&words.text, false),
                         release(&words.ends, true));
}

static PyObject *py_shortest_doubles(PyObject *self, PyObject *args) {
    Input values;
    double *doubles = NULL;
    if (!PyArg_ParseTuple(args, "y#", INPUT(values))) return NULL;
    size_t count = (size_t)values.size / 4;
    PyObject *result = new_bytes(count * 8, &doubles);
    if (!result) return NULL;
    PyThreadState *state = count > 1 << 12 ? PyEval_SaveThread() : NULL;
    for (size_t i = 0; i < count; i++) doubles[i] = shortest_double(load32(values.at + i * 4));
    lock_again(state);
    return result;
}

static PyObject *py_texts(PyObject *self, PyObject *args) {
    Input data, offsets;
    if (!PyArg_ParseTuple(args, "y#y#", INPUT(data), INPUT(offsets))) return NULL;
    Py_ssize_t count = count_runs(offsets, data.size);
    PyObject *texts = count < 0 ? NULL : PyList_New(count);
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        Span run = run_at(data, offsets, i, 1);
        Py_ssize_t size = (Py_ssize_t)span_size(run);
        PyObject *text = PyUnicode_DecodeUTF8((const char *)run.at, size, NULL);
        if (!text && PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) {
            PyErr_Clear();
            text = PyBytes_FromStringAndSize((const char *)run.at, size);
        }
        if (!text || PyList_SetItem(texts, i, text) < 0) Py_CLEAR(texts);
    }
    return texts;
}

static PyObject *py_skim_csv(PyObject *self, PyObject *args) {
    Input text, header, known;
    Skim skim = {0};
    size_t end;
    if (!PyArg_ParseTuple(args, "y#by#y#", INPUT(text), &skim.delimiter, INPUT(header),
                          INPUT(known)))
        return NULL;
    skim.header = span_of(header);
    skim.known = known.at;
    skim.width = (size_t)known.size;
    skim.cells = malloc(skim.width * sizeof(Span) + 1);
    size_t size = skim.width * sizeof(CellTally);
    PyObject *tallies = skim.cells ? new_bytes(size, &skim.tallies) : PyErr_NoMemory();
    if (!tallies) return free(skim.cells), NULL;
    memset(skim.tallies, 0, size);
    Py_BEGIN_ALLOW_THREADS
    end = skim_rows(&skim, span_of(text));
    Py_END_ALLOW_THREADS
    free(skim.cells);
    return Py_BuildValue("nLLNN", (Py_ssize_t)end, (long long)skim.rows, (long long)skim.lines,
                         tallies, release(&skim.others, false));
}

#define METHOD(name) {#name, py_##name, METH_VARARGS, NULL}

static PyMethodDef methods[] = {
    METHOD(choose_crc),     METHOD(masked_crc),   METHOD(scan_frames),  METHOD(find_header),
    METHOD(write_frames),   METHOD(decode),       METHOD(parse),        METHOD(hash_runs),
    METHOD(string_traits),  METHOD(take_strings), METHOD(texts),        METHOD(group_keys),
    METHOD(split_words),    METHOD(skim_csv),     METHOD(count_codes),  METHOD(shortest_doubles),
    METHOD(find_notable),   METHOD(look_up),      METHOD(summarise),    METHOD(summed_hashes),
    METHOD(find_records),   METHOD(join_points),  METHOD(read_points),  METHOD(describe_points),
    METHOD(commonest),      METHOD(distances),    METHOD(splice),       METHOD(repeated_hashes),
    {NULL, NULL, 0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};

PyMODINIT_FUNC PyInit__native(void) {
    crc_choose(true);
    return PyModule_Create(&module);
}
