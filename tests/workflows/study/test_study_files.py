import pytest

from glassgap.core.errors import InputError
from glassgap.workflows.study.files import read_scores, read_tables

HEADER = "dataset,task,model,extractor,side,metric,fold,score"
GOOD = "a,binary,ridge,none,plain,auc,0,0.7"


@pytest.fixture
def written(tmp_path):
    def write(*lines):
        path = tmp_path / "file.csv"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("a,binary,ridge,none,plain,AUC,0.0,0.8", "is a duplicate of line 2"),
        ("a,binary,ridge,none,plain,auc,1,high", "score 'high' is not a finite number"),
        ("a,binary,ridge,none,plain,auc,1,", "score '' is not"),
        ("a,binary,ridge,none,plain,auc,1,nan", "score 'nan' is not"),
        ("a,binary,ridge,none,plain,auc,1,inf", "score 'inf' is not"),
        ("a,binary,ridge,none,plain,auc,1.5,0.7", "fold '1.5' is not a whole number"),
        ("a,binary,ridge,none,plain,auc,1,0,7", "has 9 cells where the header has 8"),
        ("a,binary,ridge,none,plain,auc,1", "has 7 cells"),
        (",binary,ridge,none,plain,auc,1,0.7", "dataset is empty"),
        ("b,binry,ridge,none,plain,auc,1,0.7", "task 'binry' is not known. Did you mean 'binary'"),
        ("b,binary,lda,none,grey,auc,1,0.7", "side 'grey' is not known"),
        ("a,regression,ridge,none,plain,r2,1,0.7", "the task of 'a' is regression here but binary on line 2"),
        ("b,binary,ridge,none,black,auc,1,0.7", "the side of 'ridge' .* is black here but plain on line 2"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(written, row, fault):
    with pytest.raises(InputError, match=f"line 3: {fault}"):
        read_scores(written(HEADER, GOOD, row))


def test_lines_are_counted_as_an_editor_shows_them(written):
    with pytest.raises(InputError, match="line 6: is a duplicate of line 2"):
        read_scores(written(HEADER, GOOD, "", '"two\nlines",binary,ridge,none,plain,auc,0,0.7', GOOD))


def test_many_faults_are_counted_and_the_first_listed(written):
    with pytest.raises(InputError, match=r"(?s)25 bad rows.*line 3:.*line 12:.*and 15 more"):
        read_scores(written(HEADER, *[GOOD] * 26))


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ([HEADER], "no rows"),
        ([""], "the header lacks dataset"),
        ([HEADER.replace("side,", "")], "the header lacks side"),
        ([HEADER, GOOD, '"open,binary'], "line 3: not valid CSV"),
    ],
)
def test_a_file_that_is_not_scores_is_refused(written, lines, fault):
    with pytest.raises(InputError, match=fault):
        read_scores(written(*lines))


def test_names_stay_text_and_columns_may_come_in_any_order(written):
    header = "\ufeffscore,Fold,metric,side,extractor,model,task,dataset,comment"
    found = read_scores(
        written(header, "0.5,0,Gini,plain,None,NA,binary,007,", "0.5,0,auc,plain,none,NA,binary,'=1,")
    )
    assert found["dataset"].tolist() == ["007", "=1"]
    assert found.loc[0, ["model", "extractor", "metric"]].tolist() == ["NA", "none", "somers_d"]


def test_a_tables_traits_may_be_unknown_but_not_impossible(written):
    header = "dataset,n,p,majority,delta"
    assert read_tables(written(header, "a,100,5,,NA"))[["majority", "delta"]].isna().all(axis=None)
    with pytest.raises(InputError, match=r"(?s)line 2: majority '70' is not a share.*line 3: is a duplicate"):
        read_tables(written(header, "a,100,5,70,0.1", "a,100,5,0.7,0.1"))
