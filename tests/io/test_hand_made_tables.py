"""Tables that are laid out for the eye: in blocks, beside a key, with ditto marks or summaries."""

import datetime
import itertools

import numpy as np
import pandas as pd
import pytest

from pytsvm import AutoSVR, read_data, save
from pytsvm.cli import main
from pytsvm.io import ReadOptions, Schema, load_predictor, read_new_rows, read_training_rows


@pytest.fixture
def flats():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "town": rng.choice(["Ayr", "Bath", "Cork"], 60),
            "area": rng.normal(50, 9, 60).round(1),
            "price": rng.normal(300, 40, 60).round(2),
        }
    )


def blank(n_rows):
    return pd.DataFrame({"": [""] * n_rows})


def assert_read_as(flats, path, **options):
    X, y = read_data(path, **options)
    assert X.to_dict("list") | {"price": y.tolist()} == flats.to_dict("list")


@pytest.mark.parametrize("n_blocks", [2, 3])
@pytest.mark.parametrize("is_spaced", [False, True])
def test_a_table_that_goes_on_to_the_right_is_refused(write, flats, n_blocks, is_spaced):
    blocks = [flats[at::n_blocks].reset_index(drop=True) for at in range(n_blocks)]
    parts = [part for block in blocks for part in [block, blank(1)][: 1 + is_spaced]]
    with pytest.raises(ValueError, match=f"same names {n_blocks} times over.* below each other"):
        read_data(write(pd.concat(parts, axis=1).to_csv(index=False)), target="price")


@pytest.mark.parametrize(("left", "right"), [(True, False), (False, True), (True, True)])
def test_a_key_on_either_side_is_left_out(write, flats, left, right):
    key = pd.DataFrame({"code": ["A", "B", "C"], "meaning": ["north", "west", "far"]})
    parts = [key, blank(1)] * left + [flats] + [blank(1), key.add_suffix(" 2")] * right
    assert_read_as(flats, write(pd.concat(parts, axis=1).to_csv(index=False)))


@pytest.mark.parametrize(
    "summary",
    [
        lambda table: table.describe(),
        lambda table: table.describe(percentiles=[0.1, 0.9]),
        lambda table: table[["area", "price"]].agg(["mean"]),
        lambda table: table[["area", "price"]].agg(["min", "max", "mean", "std"]),
    ],
)
def test_a_summary_without_its_labels_is_left_out(write, flats, summary):
    assert_read_as(flats, write(pd.concat([flats, summary(flats)]).to_csv(index=False)))


@pytest.mark.parametrize("gap", ["\n", ",,\n"])
def test_a_summary_above_the_table_asks_for_the_header(write, flats, gap):
    means = flats.groupby("town").mean().add_prefix("mean ")
    path = write(means.to_csv() + gap + flats.to_csv(index=False))
    with pytest.raises(ValueError, match=r"lines 1 and 6 could both be the names.*--header"):
        read_data(path)
    assert_read_as(flats, path, header=6)


def test_the_centre_of_an_experiment_is_no_summary(write):
    corners = [*itertools.product([10, 30], repeat=5), (20,) * 5]
    table = pd.DataFrame(corners, columns=list("abcde")).assign(label=[*"pq" * 16, "p"])
    X, _ = read_data(write(table.to_csv(index=False)), keep=list("abcde"))
    assert len(X) == 33
    path = write(table.drop(columns="label").to_csv(index=False))
    assert len(read_training_rows(path, ReadOptions(has_target=False)).X) == 33


@pytest.mark.parametrize("mark", ['"', "〃", '-"-', "Ditto", "same as above"])
@pytest.mark.parametrize("role", [{}, {"target": "town"}, {"group": "town"}])
def test_a_ditto_mark_is_refused(write, flats, mark, role):
    flats.loc[4::3, "town"] = mark
    path = write(flats.to_csv(index=False))
    with pytest.raises(ValueError, match=r"line 6: .* 'town' may stand for the value above it"):
        read_data(path, **role)
    assert_read_as(flats, path, exact_text=True)


def test_a_ditto_mark_in_new_rows_is_refused_unless_it_was_learnt(write, flats, tmp_path, capsys):
    marked = flats.assign(town=flats["town"].replace("Cork", '"'))
    command = ["predict", str(tmp_path / "model"), str(write(marked.to_csv(index=False)))]
    save(AutoSVR().fit(marked[["town", "area"]], flats["price"]), tmp_path / "model")
    assert main(command) == 0
    save(AutoSVR().fit(flats[["town", "area"]], flats["price"]), tmp_path / "model")
    assert main(command) != 0
    assert "may stand for the value above it" in capsys.readouterr().err


def test_a_hidden_column_is_not_guessed_to_be_the_target(flats, tmp_path, capsys):
    pytest.importorskip("openpyxl")
    path = tmp_path / "flats.xlsx"
    with pd.ExcelWriter(path) as book:
        flats.assign(cost=flats["area"] * 1.17).to_excel(book, index=False, startcol=1)
        book.sheets["Sheet1"].column_dimensions.group("E", "XFD", hidden=True)
    with pytest.raises(ValueError, match="could be 'cost', but that column is hidden"):
        read_data(path)
    assert_read_as(flats, path, target="price", drop=["cost"])
    read_data(path, target="price", verbose=True)
    assert "hides as features too: 'cost'" in "".join(capsys.readouterr())


@pytest.mark.parametrize("years", [(62, 63, 65), (60, 70, 80)])
def test_years_of_two_digits_that_land_far_ahead_are_refused(write, years):
    def table(century):
        rows = (f"{13 + i % 9}/03/{century}{years[i % 3]},{i % 2}\n" for i in range(30))
        return write("built,y\n" + "".join(rows))

    with pytest.raises(ValueError, match=r"'built' has dates in the future.* four digits"):
        read_data(table(""))
    assert read_data(table(""), keep=["built"])[0]["built"][0].year == 2000 + years[0]
    assert read_data(table(20))[0]["built"][0].year == 2000 + years[0]


def test_such_years_are_refused_in_new_rows_too(write, flats, tmp_path, capsys):
    built = pd.DataFrame({"built": pd.date_range("1945-03-17", periods=60, freq="YS")})
    save(AutoSVR().fit(built, flats["price"]), tmp_path / "model")
    command = ["predict", str(tmp_path / "model"), str(write("built\n17-Mar-65\n17-Mar-80\n"))]
    assert main(command) != 0 == main([*command, "--keep", "built"])
    assert "in the future, such as 2065-03-17" in capsys.readouterr().err


def test_a_year_of_two_digits_may_lie_a_little_ahead(write):
    year = datetime.date.today().year + 5
    rows = (f"{13 + i * 5 % 9}/03/{year % 100},{i % 2}\n" for i in range(30))
    assert read_data(write("expires,y\n" + "".join(rows)))[0]["expires"][0].year == year


def test_two_dashes_can_be_called_a_gap(write, flats, tmp_path):
    path = write(flats.assign(area=[*flats["area"][1:], "--"]).to_csv(index=False))
    command = ["train", str(path), "--save", str(tmp_path / "model")]
    assert main([*command, "--missing=--", "--missing=?"]) == 0
    assert Schema.of(load_predictor(tmp_path / "model")).source["missing"] == ["--", "?"]


@pytest.mark.parametrize("n_side", [15, 30, 45])
@pytest.mark.parametrize("is_left", [False, True])
def test_a_shorter_table_beside_the_rows_gives_no_features(flats, tmp_path, n_side, is_left):
    side = pd.DataFrame({"agent": list("ABC") * 15, "fee": np.arange(45) % 7 + 0.5})[:n_side]
    parts = [side, blank(60), flats] if is_left else [flats, blank(60), side]
    pd.concat(parts, axis=1).to_csv(tmp_path / "a.csv", index=False)
    X, y = read_data(tmp_path / "a.csv", target="price")
    assert (list(X), list(y)) == (["town", "area"], list(flats["price"]))
    with pytest.raises(ValueError, match="'price', or 'fee', which stands apart and ends"):
        read_data(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["class", "label", "outcome"])
def test_a_shorter_table_gives_no_features_though_a_column_is_named_like_a_target(
    flats, tmp_path, name
):
    side = pd.DataFrame({"agent": list("ABC") * 11, name: list("pq") * 16 + ["p"]})
    pd.concat([flats, blank(60), side], axis=1).to_csv(tmp_path / "a.csv", index=False)
    assert_read_as(flats, tmp_path / "a.csv", target="price")


@pytest.mark.filterwarnings("ignore:.*rows with no label")
@pytest.mark.parametrize("n_side", [75, 400])
@pytest.mark.parametrize("is_left", [False, True])
def test_a_longer_table_beside_the_rows_is_refused(flats, tmp_path, n_side, is_left):
    at = np.arange(n_side)
    side = pd.DataFrame({"agent": np.array(list("ABC"))[at % 3], "fee": at % 7 + 0.5})
    parts = [side, blank(60), flats] if is_left else [flats, blank(60), side]
    pd.concat(parts, axis=1).to_csv(path := tmp_path / "a.csv", index=False)
    options = {"target": "price", "skip_unlabeled": True}
    with pytest.raises(ValueError, match=r"another goes on beside it: 'agent', 'fee'\. .*--drop"):
        read_data(path, **options)
    assert_read_as(flats, path, drop=["agent", "fee"], **options)
    assert set(read_data(path, keep=["agent", "fee"], **options)[0]) == {*side, "town", "area"}


@pytest.mark.filterwarnings("ignore:.*rows with no label")
def test_labels_that_end_early_beside_a_few_notes_may_be_the_target(flats, tmp_path):
    side = pd.DataFrame({"state": list("pq") * 20, "notes": ["see me", *[None] * 39]})
    pd.concat([flats, blank(60), side], axis=1).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="'price', or 'state', which stands apart and ends"):
        read_data(path)
    X, y = read_data(path, target="state", drop="notes", skip_unlabeled=True)
    assert (X.to_dict("list"), list(y)) == (flats[:40].to_dict("list"), list(side["state"]))


@pytest.mark.parametrize(
    "layout", ["beside a longer", "before notes", "in between", "with a total", "low"]
)
def test_a_short_list_gives_no_feature_wherever_it_stands(flats, tmp_path, layout):
    fees, notes = pd.Series(np.arange(25) % 7 + 0.5, name="fee"), pd.DataFrame({"x": ["a"] * 60})
    parts = {
        "beside a longer": [flats, blank(60), fees, notes],
        "before notes": [flats, blank(60), fees, blank(60), notes],
        "in between": [flats[["town", "area"]], blank(60), fees, blank(60), notes, flats["price"]],
        "with a total": [flats, blank(60), pd.concat([fees, pd.Series({59: 90})]), notes],
        "low": [flats, notes, blank(60), fees.set_axis(range(35, 60))],
    }[layout]
    pd.concat(parts, axis=1).rename(columns={0: "fee"}).to_csv(tmp_path / "a.csv", index=False)
    assert_read_as(flats, tmp_path / "a.csv", target="price", drop="x")


def test_a_wider_table_beside_a_far_longer_list_may_be_the_one_that_is_meant(flats, tmp_path):
    side = pd.DataFrame({"agent": list("ABCD") * 100, "fee": np.arange(400) % 7 + 0.5})
    pd.concat([flats, blank(60), side], axis=1).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="'fee', or 'price', which stands apart"):
        read_data(path)
    with pytest.raises(ValueError, match="two tables stand side by side"):
        read_training_rows(path, ReadOptions(has_target=False))
    kept = read_training_rows(path, ReadOptions(has_target=False, keep=["agent", "fee"]))
    assert list(kept.X) == ["agent", "fee"]


@pytest.mark.filterwarnings("ignore:.*rows with no label")
def test_pending_labels_beside_their_notes_are_no_other_table(flats, tmp_path):
    side = pd.DataFrame({"state": list("pq") * 20, "notes": ["seen"] * 40})
    pd.concat([flats, blank(60), side], axis=1).to_csv(path := tmp_path / "a.csv", index=False)
    X, y = read_data(path, target="state", drop="notes", skip_unlabeled=True)
    assert (list(X), len(y)) == (list(flats), 40)


def test_a_summary_on_the_left_does_not_take_a_name_from_the_table(flats, tmp_path):
    summary = pd.DataFrame({"area": ["small", "large"], "count": [31, 29]})
    pd.concat([summary, blank(60), flats], axis=1).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match="on the left has a column 'area' too"):
        read_new_rows(path, ReadOptions(), Schema(["text", "number"], ["town", "area"]))


def test_a_column_with_gaps_past_an_empty_one_is_a_feature(flats, tmp_path):
    floor = pd.Series(np.arange(60) % 5, name="floor").where(np.arange(60) % 10 < 5)
    pd.concat([flats, blank(60), floor], axis=1).to_csv(tmp_path / "a.csv", index=False)
    assert list(read_data(tmp_path / "a.csv", target="price")[0]) == ["town", "area", "floor"]


def test_predictions_must_have_the_unit_of_the_target(flats, tmp_path):
    def read(unit):
        table = flats.assign(price=flats["price"].map("${}".format))
        table["vendor"] = [f"{unit}{price + 1:.2f}" for price in flats["price"]]
        table.to_csv(tmp_path / "a.csv", index=False)
        options = ReadOptions(target="price", predictions="vendor")
        return read_training_rows(tmp_path / "a.csv", options).predictions

    assert read("") == pytest.approx(read("$")) == flats["price"].to_numpy() + 1
    with pytest.raises(ValueError, match=r"'price' is in '\$' and 'vendor' is in '€'"):
        read("€")
