import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import relugd

COEFFICIENTS = {"größe": 0.02, "count": -1, "flag": 3}


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"größe": rng.normal(100, 50, 300), "count": rng.integers(0, 5, 300)})
    table["flag"] = rng.random(300) < 0.5
    z = sum(weight * table[name] for name, weight in COEFFICIENTS.items()) + 0.5
    table["target"] = np.maximum(z, 0)
    return table


@pytest.mark.parametrize(
    "options_for",
    [
        lambda table: {"data": table},
        lambda table: {"data": table[["größe", "target", "count", "flag"]], "label": "target"},
        lambda table: {"data": table.convert_dtypes()},
        lambda table: {"x": table.drop(columns="target"), "y": table.target},
    ],
)
def test_fit_by_column_name(table, options_for):
    result = relugd.fit(**options_for(table))
    assert result.coefficients == pytest.approx(COEFFICIENTS)
    assert (result.intercept, result.r2) == pytest.approx((0.5, 1))
    assert result.label == "target"
    assert result.loss == result.runs[result.best_run].loss


def test_an_index_that_was_saved_and_read_back_is_no_feature(table, tmp_path):
    table = table.astype(float)
    table.to_csv(tmp_path / "table.csv")
    with pytest.warns(RuntimeWarning, match="dropped the column 'Unnamed: 0'") as caught:
        result = relugd.fit(data=pd.read_csv(tmp_path / "table.csv"))
    assert result.coefficients == pytest.approx(COEFFICIENTS)
    assert caught[0].filename == __file__

    table.loc["Total"] = table.sum()
    table.to_csv(tmp_path / "table.csv")
    with pytest.raises(TypeError, match="'Unnamed: 0' of x has the type"):
        relugd.fit(data=pd.read_csv(tmp_path / "table.csv"))


def test_predict_picks_columns_by_name(table, tmp_path):
    table.astype(float).to_csv(tmp_path / "table.csv", index=False)
    shuffled = table[["target", "flag", "größe", "count"]]
    for source in (table, tmp_path / "table.csv"):
        result = pickle.loads(pickle.dumps(relugd.fit(data=source, precision="f64")))
        assert_allclose(result.predict(shuffled), table.target, atol=1e-6)
        with pytest.raises(ValueError, match="column named 'count'"):
            result.predict(table.drop(columns="count"))


def test_predict_without_names_goes_by_place(table):
    x = table.drop(columns="target")
    result = relugd.fit(x.to_numpy(float), table.target)
    assert list(result.coefficients) == ["x1", "x2", "x3"]
    assert_allclose(result.predict(x), table.target, atol=1e-6)


def test_bad_tables(table):
    with pytest.raises(TypeError, match="column 'city' of x"):
        relugd.fit(data=table.assign(city="Oslo"), label="target")
    with pytest.raises(ValueError, match="column named 'price'"):
        relugd.fit(data=table, label="price")
    with pytest.raises(ValueError, match="a column of labels"):
        relugd.fit(data=pd.DataFrame())
    with pytest.raises(ValueError, match="not both"):
        relugd.fit(table, data=table)
    with pytest.raises(TypeError, match="as x and y"):
        relugd.fit(data=table.to_numpy())
    holed = table.convert_dtypes()
    holed.loc[7, "count"] = pd.NA
    with pytest.raises(ValueError, match="count"):
        relugd.fit(data=holed)


def test_predict_holds_a_files_columns_against_the_models(tmp_path):
    table = pd.DataFrame({"a": [1.0, 2, 4], "b": [3.0, 1, 1], "y": [1.0, 2, 4]})
    table.to_csv(tmp_path / "table.csv", index=False)
    table[["b", "a"]].to_csv(tmp_path / "swapped.csv", index=False)
    result = relugd.train(data=tmp_path / "table.csv", init=[1, 0], steps=0)
    assert result.predict(table[["b", "a"]]).tolist() == [1, 2, 4]
    with pytest.raises(ValueError, match="a, b, in that order"):
        result.predict(tmp_path / "swapped.csv")
