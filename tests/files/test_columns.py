"""Which columns of a file are clustered."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kmeansx import Files, KMeans
from kmeansx._files import table
from tests.support.marks import each
from tests.support.tables import (
    GROUP,
    IDS,
    TABLE,
    N,
    Read,
    X,
    assert_reads,
    fit_and_warnings,
    lines,
    write,
)

WRITERS = {
    "csv": lambda frame, path="t": frame.to_csv(path, index=False),
    "parquet": lambda frame, path="t": frame.to_parquet(path, index=False),
    "feather": lambda frame, path="t": frame.reset_index(drop=True).to_feather(path),
    "json lines": lambda frame, path="t": frame.to_json(path, orient="records", lines=True),
}


def write_vectors(**columns):
    pq.write_table(pa.table({"n_tokens": IDS % 500, **columns}), "t")
    return "t"


def spark_vectors(rows, is_sparse):
    def cell(row, is_sparse):
        if not is_sparse:
            return {"type": 1, "size": None, "indices": None, "values": row}
        [indices] = row.nonzero()
        return {"type": 0, "size": len(row), "indices": indices, "values": row[indices]}

    fields = {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32())}
    kind = pa.struct({**fields, "values": pa.list_(pa.float64())})
    return pa.array(map(cell, rows, is_sparse, strict=True), kind)


class TestIdentifiers:
    @pytest.mark.parametrize(
        "name",
        [
            *("id", "ID", "_id", "customer_id", "CustomerID", "userId", "userid", "Order Id"),
            *("id_cliente", "index", "row_index", "__index_level_0__", "Unnamed: 0", "idx"),
            *("invoice_no", "AccountNumber", "CustomerKey", "zip_code", "#"),
            *("tweetid", "PID", "ids", "key", "patient_nbr", "Unnamed: 0.1", "...1"),
        ],
    )
    def test_a_name_that_says_so(self, name):
        TABLE.assign(**{name: IDS}).to_csv("t", index=False)
        assert assert_reads("t", X).left_out == {name: "identifier"}

    @pytest.mark.parametrize(
        "name",
        [
            "paid",
            "grid",
            "valid",
            "humid",
            "uv_index",
            "number_of_rooms",
            "n_items",
            "width",
            "has_phone",
            "income_by_zip",
            "prepaid",
        ],
    )
    def test_whole_numbers_that_measure_something_stay(self, name):
        TABLE.assign(**{name: IDS}).to_csv("t", index=False)
        assert_reads("t", np.c_[X, IDS])

    def test_fractions_are_no_identifiers(self):
        TABLE.assign(ID=X[:, 0]).to_csv("t", index=False)
        assert_reads("t", np.c_[X, X[:, 0]])

    @each(WRITERS)
    def test_ids_with_gaps_and_row_numbers(self, case):
        case(TABLE.assign(id=np.where(GROUP, IDS, np.nan), nr=np.arange(1, N + 1)))
        model, warned = fit_and_warnings("t")
        assert "id (identifier), nr (row numbers)" in warned
        assert model.feature_names_in_.tolist() == list("abc")

    @each(
        {
            "from 0": range(N),
            "later": range(5001, 5001 + N),
            "gap": [0, *range(3, N + 2)],
            "shuffled": IDS.argsort(),
            "falling": range(N, 0, -1),
        }
    )
    def test_row_numbers_without_a_name(self, case):
        np.savetxt("t", np.c_[case, X])
        np.save("t.npy", np.c_[case, X])
        for path in ("t", "t.npy"):
            assert assert_reads(path, X).left_out == {"column1": "row numbers"}

    @pytest.mark.parametrize("restarts", [False, True])
    def test_row_numbers_across_shards(self, restarts):
        for number, rows in enumerate(np.split(np.arange(N), 15)):
            TABLE.iloc[rows].assign(n=rows - restarts * rows[0]).to_csv(f"{number:02}.csv")
        assert_reads(".", X)

    @each(
        {"years": range(1960, 1960 + N), "ages": range(18, 18 + N), "steps": range(0, 5 * N, 5)}
    )
    def test_other_runs_are_measures(self, case):
        TABLE.assign(x=case).to_csv("t", index=False)
        assert_reads("t", np.c_[X, case])

    def test_an_index_of_several_levels(self):
        TABLE.set_index([GROUP, IDS]).to_csv("t")
        assert_reads("t", X)

    def test_the_places_of_pixels_are_measures(self, monkeypatch):
        monkeypatch.setattr(table, "BATCH_BYTES", 5000)
        pixels = np.c_[np.arange(4500) % 1500, np.tile(X, (75, 1))]
        assert_reads(write("t", "x,r,g,b\n" + lines(pixels)), pixels)

    def test_a_count_is_clustered_if_there_is_nothing_else(self):
        assert_reads(write("t", "n\n" + lines([n] for n in range(N))), np.c_[:N])
        with pytest.raises(ValueError, match=r"only id \(identifier\)"):
            Read(write("t", "id\n" + lines([n] for n in range(N))))

    def test_columns_override_everything(self):
        TABLE.assign(id=IDS, nr=range(N), v=X.tolist()).to_parquet("t")
        assert_reads("t", np.c_[IDS, :N, X], columns=["id", "nr", "v"])

    def test_a_model_that_was_fitted_to_them_gets_them(self):
        frame = TABLE.assign(id=range(N))
        frame.to_csv("named", index=False), np.savetxt("bare", frame)
        for data, path in [(frame, "named"), (frame.to_numpy(), "bare")]:
            model = KMeans(3, random_state=0).fit(data)
            assert model.n_features_in_ == 4
            np.testing.assert_array_equal(model.predict(path), model.labels_)


class TestVectors:
    SPARSE = X * (X % 1 > 0.5)

    @each(
        {
            "lists": (pa.array(X.tolist()), X),
            "tensors": (pa.FixedShapeTensorArray.from_numpy_ndarray(X), X),
            "images": (pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(N, 3, 1)), X),
            "bits": (pa.array((X > 30).tolist()), X > 30),
            "Spark's dense": (spark_vectors(X, GROUP < 0), X),
            "Spark's sparse": (spark_vectors(SPARSE, GROUP < 9), SPARSE),
            "Spark's mixed": (spark_vectors(SPARSE, GROUP == 1), SPARSE),
        }
    )
    def test_they_are_clustered_alone(self, case):
        cells, expected = case
        found = assert_reads(write_vectors(e=cells, tags=[["a", "b"]] * N), expected)
        assert found.left_out["n_tokens"] == "beside the vectors" and "tags" in found.left_out
        assert found.names == ["e[0]", "e[1]", "e[2]"]

    @each({name: WRITERS[name] for name in ("feather", "json lines")})
    def test_in_other_formats(self, case):
        case(pd.DataFrame({"id": IDS, "n": GROUP, "embedding": X.tolist()}))
        assert_reads("t", X)

    def test_several_stop_the_run(self):
        write_vectors(text=X.tolist(), image=X.tolist())
        with pytest.raises(
            ValueError, match=r"several columns of vectors: text, image.*columns="
        ):
            Read("t")
        assert_reads("t", X, exclude=["image"])

    @each(
        {
            "nested": [[row] for row in X.tolist()],
            "ragged": [[1.0] * n for n in range(N)],
            "in a struct": [{"data": row, "shape": [3]} for row in X.tolist()],
            "a map": pa.array([[(1, 0.5)]] * N, pa.map_(pa.int32(), pa.float64())),
            "bytes": [row.tobytes() for row in X],
            "JSON": list(map(str, X.tolist())),
            "base64": ["AAAAAAAA8D8AAAAAAAAAQA=="] * N,
            "very sparse": spark_vectors(np.eye(N, 5000), GROUP < 9),
        }
    )
    def test_other_forms_stop_the_run(self, case):
        with pytest.raises(ValueError, match=r"'embedding' seems to hold vectors.*exclude="):
            Read(write_vectors(embedding=case))
        assert_reads("t", np.c_[IDS % 500], exclude=["embedding"])

    @pytest.mark.parametrize("separator", [",", "\t", ";"])
    @each(
        {
            "Python's": X.tolist(),
            "NumPy's": list(np.tile(X, 20)),
            "NumPy's, cut short": list(np.tile(X, 400)),
            "NumPy's scalars": list(map(list, X)),
            "Postgres'": ["{" + ",".join(map(str, row)) + "}" for row in X],
            "spaces": [" ".join(map(str, row)) for row in np.tile(X, 9).astype(int)],
        }
    )
    def test_vectors_as_text_stop_the_run(self, case, separator):
        pd.DataFrame({"n": GROUP, "v": case}).to_csv("t", index=False, sep=separator)
        with pytest.raises(ValueError, match="'v' seems to hold vectors"):
            Read("t")

    @pytest.mark.parametrize(
        "text",
        ["(40.7, -74.0)", "030 123 4567", "1.2.3.4", "1, Main St", "ADJACENT_NETWORK_ACCESS"],
    )
    def test_other_text_with_numbers_is_text(self, text):
        TABLE.assign(vector=text).to_csv("t", index=False)
        assert assert_reads("t", X).left_out == {"vector": "text"}

    def test_ragged_lists_in_text_are_text(self):
        TABLE.assign(genres=[[1, 2, 3, 4, 5][: 2 + i % 4] for i in range(N)]).to_csv("t")
        assert_reads("t", X)

    def test_bad_vectors_are_skipped(self):
        cells = spark_vectors([X[0], X[1, :2], X[2], X[3] * np.nan], [0, 1, 1, 0])
        pq.write_table(pa.table({"e": pa.concat_arrays([cells, pa.nulls(1, cells.type)])}), "t")
        assert assert_reads("t", X[[0, 2]], skip_bad=True).good.tolist() == [1, 0, 1, 0, 0]
        with pytest.raises(ValueError, match="row 2, column 'e': the list has 2 values"):
            Read("t")

    def test_a_model_names_its_length(self):
        model, _ = fit_and_warnings(write_vectors(e=X.tolist()))
        with pytest.raises(ValueError, match="has 2 numbers a row, in e, but the model has 3"):
            model.predict(write_vectors(e=X[:, :2].tolist()))


@each(WRITERS)
def test_booleans_can_be_chosen(case):
    case(frame := TABLE.assign(member=GROUP == 1))
    assert assert_reads("t", X).left_out == {"member": "boolean"}
    assert_reads("t", np.c_[X[:, 0], GROUP == 1], columns=["a", "member"])
    assert_reads("t", np.c_[GROUP == 1], columns=["member"])
    model = KMeans(3, random_state=0).fit(frame)
    np.testing.assert_array_equal(model.predict("t"), model.labels_)


@each(WRITERS)
def test_partitions_are_named_and_can_be_chosen(case, tmp_path):
    for group in range(3):
        (folder := tmp_path / f"t/year={2000 + group}/shop=a%20b").mkdir(parents=True)
        case(TABLE[20 * group : 20 * group + 20], folder / "part-0")
    assert "year (partition), shop (partition)" in fit_and_warnings("t")[1]
    years = np.repeat([2000, 2001, 2002], 20)
    assert (
        assert_reads("t", np.c_[years, X[:, 0]], columns=["year", "a"], ids=["shop"]).ids
        == ["a b"] * N
    )
    assert_reads("t", np.c_[years], columns=["year"])
    with pytest.raises(ValueError, match="'shop'"):
        KMeans(1).fit(Files("t", columns=["shop"]))
