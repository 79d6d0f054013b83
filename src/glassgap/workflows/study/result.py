"""The result of `study` and `summarize`: how it is assembled, saved and shown."""

import hashlib
import html
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_s_curve

from glassgap.analysis.study.scores import ENTRANT, SCORE_COLUMNS, TABLE_COLUMNS
from glassgap.arrays import Json
from glassgap.catalog.extractors import EXTRACTORS
from glassgap.errors import InputError, check_format
from glassgap.files import jsonable, write_csv, write_json, write_text
from glassgap.report.study.exports import csv_tables, latex_tables, standalone_svg
from glassgap.report.study.findings import cautions, findings
from glassgap.report.study.page import study_charts, study_html, study_page
from glassgap.store.folder import OUTPUTS, make_folder, stored_result
from glassgap.workflows.study.files import read_scores

FORMAT = 1
_S_CURVE_POINTS = 800


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult:
    """What a study found.

    Attributes
    ----------
    data : dict
        The content of `result.json`.
    scores : DataFrame
        The content of `scores.csv`.
    medals, normalized, pairs : DataFrame
        The lists of those names in `result.json`.
    tables : DataFrame
        One row a table: its size, its delta, its status and, if it was left out, the reason.
    """

    data: Json
    scores: pd.DataFrame

    @property
    def medals(self) -> pd.DataFrame:
        return pd.DataFrame(self.data["medals"])

    @property
    def normalized(self) -> pd.DataFrame:
        return pd.DataFrame(self.data["normalized"])

    @property
    def pairs(self) -> pd.DataFrame:
        return pd.DataFrame(self.data["pairs"])

    @property
    def tables(self) -> pd.DataFrame:
        columns = ["name", "task", *TABLE_COLUMNS[1:], "status", "reason"]
        return pd.DataFrame(self.data["tables"], columns=columns).rename(columns={"name": "dataset"})

    def save(self, folder: str | Path) -> None:
        """Write the report, scores, tables and figures. The folder must hold no results but these."""
        folder = Path(folder)
        own = stored_result(folder).get("manifest") == self.data["manifest"]
        if not own and (found := [name for name in OUTPUTS if (folder / name).exists()]):
            raise InputError(
                f"{folder} already holds {found[0]}, which would be overwritten. Choose another folder."
            )
        write_study(self, folder)

    def __repr__(self) -> str:
        return "\n".join([*(" ".join(caution) for caution in cautions(self.data)), *findings(self.data)])

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        page = html.escape(study_html(self.data))
        style = "width:100%;height:44rem;border:0"
        return f'<iframe title="glassgap study" srcdoc="{page}" style="{style}"></iframe>'


def table_entries(scores: pd.DataFrame, tables: pd.DataFrame | None) -> list[Json]:
    """The entry in `result.json` of each table that has scores."""
    traits = {} if tables is None else tables.set_index("dataset").to_dict("index")
    return [
        {"name": name, "task": own["task"].iloc[0], **traits.get(name, dict.fromkeys(TABLE_COLUMNS[1:]))}
        | {"status": "done", "reason": None, "entrants": own.groupby(ENTRANT).ngroups}
        for name, own in scores.groupby("dataset", sort=False)
    ]


def s_curve(extractors: Iterable[str]) -> Json | None:
    """Two components of an S-shaped sheet from each of these extractors that the catalogue has."""
    used = set(extractors)
    points, position = make_s_curve(_S_CURVE_POINTS, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        embeddings = {
            name: extractor.build(extractor.start | {"n_components": 2}, 0).fit_transform(points).T.round(3)
            for name, extractor in EXTRACTORS.items()
            if name in used
        }
    if not embeddings:
        return None
    return {"points": points.T.round(3), "position": position.round(2), "embeddings": embeddings}


def new_result(source: str, name: str, summary: Json, scores: pd.DataFrame, **parts: object) -> StudyResult:
    data = {"format": FORMAT, "kind": "study", "source": source, "name": name} | summary
    data |= {"protocol": None, "case_views": {}} | parts | {"s_curve": s_curve(scores["extractor"].unique())}
    return StudyResult(jsonable(data), scores)


def open_study(folder: Path, data: Json) -> StudyResult:
    """The study in `folder`, whose `result.json` holds `data`."""
    check_format(data.get("format"), FORMAT, str(folder / "result.json"))
    return StudyResult(data, read_scores(folder / "scores.csv"))


def scores_hash(scores: pd.DataFrame) -> str:
    """A hash of the scores that does not depend on the order of the rows."""
    text = scores[SCORE_COLUMNS].sort_values(SCORE_COLUMNS).to_csv(index=False, lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()


def traits_of(entries: list[Json]) -> pd.DataFrame:
    """The content of `tables.csv`."""
    rows = [[e["name"], *(e[trait] for trait in TABLE_COLUMNS[1:])] for e in entries if e["status"] == "done"]
    return pd.DataFrame(rows, columns=TABLE_COLUMNS)


def write_study(result: StudyResult, folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Write every file, and remove those of an earlier run that no longer apply. `inputs` are spared."""
    data, spared = result.data, {path.resolve() for path in inputs}
    frames = {"scores.csv": result.scores} | {
        f"{name}.csv": frame for name, frame in csv_tables(data).items()
    }
    if data["source"] == "study":
        frames["tables.csv"] = traits_of(data["tables"])
    frames = {name: frame for name, frame in frames.items() if (folder / name).resolve() not in spared}
    for name, frame in frames.items():
        write_csv(folder / name, frame)

    charts = study_charts(data)
    texts = {f"{name}.tex": text for name, text in latex_tables(data).items()}
    texts |= {f"figures/{c.name}.svg": standalone_svg(c.svg) for group in charts.values() for c in group}
    texts["report.html"] = study_page(data, charts)
    make_folder(folder / "figures")
    for name, text in texts.items():
        write_text(folder / name, text)

    written = sorted([*frames, *texts])
    stale = set(stored_result(folder).get("files", [])) - set(written)
    for path in [*folder.iterdir(), *(folder / "figures").iterdir()]:
        if path.relative_to(folder).as_posix() in stale and path.resolve() not in spared:
            path.unlink()
    write_json(folder / "result.json", data | {"files": written})
