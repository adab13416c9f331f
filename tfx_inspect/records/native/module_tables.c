/* The Python face of the loops that take a whole table: a list with a buffer for each cell. */
#include "module.h"
#include "numbers.h"

#define LIST(list) &PyList_Type, &(list)

/* An array of so many zeroed items, or NULL with an error. */
static void *new_array(Py_ssize_t count, size_t size) {
    void *array = calloc((size_t)count + 1, size);
    return array ? array : PyErr_NoMemory();
}

/* The memory of a list's item. That of None is NULL. */
static bool span_in(PyObject *list, Py_ssize_t i, Span *span) {
    PyObject *item = PyList_GetItem(list, i);
    Input input = {0};
    if (!item) return false;
    if (PyBytes_Check(item)) PyBytes_AsStringAndSize(item, (char **)&input.at, &input.size);
    else if (item != Py_None && !PyArg_Parse(item, "y#", INPUT(input))) return false;
    *span = input.at ? span_of(input) : (Span){0};
    return true;
}

/* The list's packed distributions, or NULL with an error. None is one with no points. */
static Points *points_in(PyObject *list) {
    Points *all = new_array(PyList_Size(list), sizeof *all);
    Span packed;
    for (Py_ssize_t i = 0; all && i < PyList_Size(list); i++) {
        if (!span_in(list, i, &packed)) return free(all), NULL;
        if (packed.at && !unpack_points(packed, &all[i]))
            return free(all), refuse("these are no packed points"), NULL;
    }
    return all;
}

/* Frees the vectors, and returns a list of their contents. An empty one gives None. */
static PyObject *release_all(Vec *vecs, Py_ssize_t count) {
    PyObject *list = PyList_New(0);
    for (Py_ssize_t i = 0; i < count; i++) {
        bool is_empty = !vecs[i].size && !vecs[i].failed;
        if (!list) free(vecs[i].data);
        else if (!append(list, is_empty ? Py_NewRef(Py_None) : release(&vecs[i], false)))
            Py_CLEAR(list);
    }
    return free(vecs), list;
}

/* The number of groups that `bounds` mark among so many items, or -1 with an error. */
static Py_ssize_t count_groups(Input bounds, Py_ssize_t items) {
    Py_ssize_t count = count_runs(bounds, items);
    for (Py_ssize_t i = 0; i < count; i++)
        if (item(bounds, i) == item(bounds, i + 1)) return refuse("a group is empty"), -1;
    return count;
}

static bool piece_in(PyObject *list, Py_ssize_t i, char type, Piece *piece) {
    Span values;
    if (type != 'f' && type != 'd' && type != 'q') return refuse("unknown type") != NULL;
    if (!span_in(list, 4 * i, &values)) return false;
    piece->values = (Numbers){values.at, span_size(values) / width_of(type), type};
    return span_in(list, 4 * i + 1, &piece->offsets) &&
           span_in(list, 4 * i + 2, &piece->owners.rows) &&
           span_in(list, 4 * i + 3, &piece->owners.ids);
}

PyObject *py_summarise(PyObject *self, PyObject *args) {
    PyObject *list, *result = NULL;
    Input types, bounds;
    Figures *figures = NULL;
    if (!PyArg_ParseTuple(args, "O!y#y#", LIST(list), INPUT(types), INPUT(bounds))) return NULL;
    Py_ssize_t count = count_groups(bounds, types.size);
    Piece *pieces = count < 0 ? NULL : new_array(types.size, sizeof *pieces);
    bool valid = pieces;
    for (Py_ssize_t i = 0; valid && i < types.size; i++)
        valid = piece_in(list, i, (char)types.at[i], &pieces[i]);
    Vec *packed = valid ? new_array(count, sizeof *packed) : NULL;
    if (packed) result = new_bytes((size_t)count * sizeof *figures, &figures);
    if (!result) return free(pieces), free(packed), NULL;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < count; i++)
        summarise(pieces + item(bounds, i), (size_t)(item(bounds, i + 1) - item(bounds, i)),
                  &figures[i], &packed[i]);
    Py_END_ALLOW_THREADS
    free(pieces);
    return Py_BuildValue("NN", result, release_all(packed, count));
}

PyObject *py_find_records(PyObject *self, PyObject *args) {
    PyObject *list, *result = NULL;
    Input entries, bounds, ids;
    Hits *found = NULL;
    if (!PyArg_ParseTuple(args, "O!y#y#y#", LIST(list), INPUT(entries), INPUT(bounds), INPUT(ids)))
        return NULL;
    if ((uintptr_t)entries.at % 8) return refuse("the entries are unaligned");
    Py_ssize_t size = entries.size / 8, count = count_groups(bounds, size);
    Owners *columns = count < 0 ? NULL : new_array(size, sizeof *columns);
    size_t *marks = columns ? new_array(ids.size / 8, sizeof *marks) : NULL;
    bool valid = marks;
    for (Py_ssize_t i = 0; valid && i < size; i++)
        valid = span_in(list, i, &columns[i].rows), columns[i].ids = span_of(ids);
    if (valid) result = new_bytes((size_t)size * 2 * sizeof *found, &found);
    if (result) memset(found, 0, (size_t)size * 2 * sizeof *found);
    for (Py_ssize_t i = 0; result && i < count; i++) {
        int64_t first = item(bounds, i);
        size_t kinds = (size_t)(item(bounds, i + 1) - first);
        find_records(columns + first, (const int64_t *)entries.at + first, kinds, marks,
                     (size_t)i + 1, found + 2 * first);
    }
    return free(columns), free(marks), result;
}

/* False if the column has a row beyond the sums. */
static bool add_hashes(Piece column, uint64_t seed, uint64_t *sums, size_t records) {
    Span rows = column.owners.rows;
    const uint8_t *at = column.values.at;
    if (rows.at && span_size(rows) / 4 < column.values.count) return false;
    for (size_t i = 0; i < column.values.count; i++) {
        size_t row = rows.at ? load32(rows.at + i * 4) : i;
        if (row >= records) return false;
        sums[row] += column.values.type == 'f' ? hash_bytes(at + i * 4, 4, seed)
                                               : hash_bytes(at + i * 8, 8, seed);
    }
    return true;
}

PyObject *py_summed_hashes(PyObject *self, PyObject *args) {
    PyObject *list, *result = NULL;
    Input types, seeds;
    Py_ssize_t records;
    uint64_t *sums = NULL;
    if (!PyArg_ParseTuple(args, "O!y#y#n", LIST(list), INPUT(types), INPUT(seeds), &records))
        return NULL;
    if (types.size != seeds.size / 8 || records < 0 || records > INT32_MAX)
        return refuse("there must be a seed for each column");
    Piece *columns = new_array(types.size, sizeof *columns);
    bool valid = columns;
    for (Py_ssize_t i = 0; valid && i < types.size; i++)
        valid = piece_in(list, i, (char)types.at[i], &columns[i]);
    if (!valid || !(result = new_bytes((size_t)records * 8, &sums))) return free(columns), NULL;
    Py_BEGIN_ALLOW_THREADS
    memset(sums, 0, (size_t)records * 8);
    for (Py_ssize_t i = 0; valid && i < types.size; i++)
        valid = add_hashes(columns[i], (uint64_t)item(seeds, i), sums, (size_t)records);
    Py_END_ALLOW_THREADS
    free(columns);
    if (!valid) Py_DECREF(result);
    return valid ? result : refuse("a row is outside the batch");
}

PyObject *py_join_points(PyObject *self, PyObject *args) {
    PyObject *list;
    Input bounds;
    int thin;
    if (!PyArg_ParseTuple(args, "O!y#p", LIST(list), INPUT(bounds), &thin)) return NULL;
    Py_ssize_t count = count_groups(bounds, PyList_Size(list));
    Points *parts = count < 0 ? NULL : points_in(list);
    for (Py_ssize_t i = 0; parts && i < PyList_Size(list); i++)
        if (!parts[i].values.count) return free(parts), refuse("a part has no points");
    Vec *packed = parts ? new_array(count, sizeof *packed) : NULL;
    if (!packed) return free(parts), NULL;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < count; i++) {
        int64_t first = item(bounds, i);
        Points whole = joined_points(parts + first, (size_t)(item(bounds, i + 1) - first));
        pack_points(thin ? thinned_points(whole) : whole, &packed[i]);
    }
    Py_END_ALLOW_THREADS
    return free(parts), release_all(packed, count);
}

/* Unpacks a list, and makes zeroed bytes with `size` of them for each item. */
static PyObject *for_each(PyObject *list, Points **all, size_t size, void *results) {
    uint8_t *data = NULL;
    size *= (size_t)PyList_Size(list);
    PyObject *result = (*all = points_in(list)) ? new_bytes(size, &data) : NULL;
    if (result) memset(data, 0, size);
    memcpy(results, &data, sizeof data);
    return result;
}

PyObject *py_describe_points(PyObject *self, PyObject *args) {
    PyObject *list;
    Points *all;
    struct Facts {
        double is_whole, exact, size, total;
    } *facts;
    if (!PyArg_ParseTuple(args, "O!", LIST(list))) return NULL;
    PyObject *result = for_each(list, &all, sizeof *facts, &facts);
    for (Py_ssize_t i = 0; result && i < PyList_Size(list); i++)
        facts[i] = (struct Facts){all[i].values.type == 'q', all[i].exact,
                                  (double)all[i].values.count, total_weight(all[i])};
    return free(all), result;
}

PyObject *py_read_points(PyObject *self, PyObject *args) {
    PyObject *list;
    Input queries;
    int by;
    Points *all;
    Reading *found;
    if (!PyArg_ParseTuple(args, "O!iy#", LIST(list), &by, INPUT(queries))) return NULL;
    size_t count = (size_t)PyList_Size(list), each = count ? (size_t)queries.size / 8 / count : 0;
    PyObject *result = for_each(list, &all, each * sizeof *found, &found);
    for (size_t i = 0; result && i < count; i++) {
        Numbers own = {queries.at + i * each * 8, each, 'd'};
        if (all[i].values.count && !read_points(all[i], by, own, found + i * each)) {
            Py_DECREF(result);
            result = PyErr_NoMemory();
        }
    }
    return free(all), result;
}

PyObject *py_commonest(PyObject *self, PyObject *args) {
    PyObject *list;
    int each;
    Points *all;
    int64_t *positions;
    if (!PyArg_ParseTuple(args, "O!i", LIST(list), &each)) return NULL;
    if (each < 0 || each > EXACT_POINTS) return refuse("too many points were asked for");
    PyObject *result = for_each(list, &all, (size_t)each * 8, &positions);
    for (Py_ssize_t i = 0; result && i < PyList_Size(list); i++)
        commonest_points(all[i], (size_t)each, positions + i * each);
    return free(all), result;
}

PyObject *py_distances(PyObject *self, PyObject *args) {
    PyObject *list, *other_list;
    Points *all = NULL;
    double *distances;
    if (!PyArg_ParseTuple(args, "O!O!", LIST(list), LIST(other_list))) return NULL;
    if (PyList_Size(list) != PyList_Size(other_list)) return refuse("the lists differ in length");
    Points *others = points_in(other_list);
    PyObject *result = others ? for_each(list, &all, 8, &distances) : NULL;
    for (Py_ssize_t i = 0; result && i < PyList_Size(list); i++)
        if (all[i].values.count && others[i].values.count)
            distances[i] = points_distance(all[i], others[i]);
    return free(all), free(others), result;
}
