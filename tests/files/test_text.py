import zipfile

import pytest

from trace_audio import InputError
from trace_audio.files.text import number_parser, read_text

WESTERN = ["José", "Müller", "café naïve", "Søren Åse", "niño", "São João", "crème", "1–2", "€"]
OTHER = ["Łukasz Wałęsa", "Иван Петров", "Γιώργος", "张伟 录音", "田中さん", "한국"]


@pytest.mark.parametrize("rows", [2, 40, 600])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((unicode, WESTERN + OTHER) for unicode in ("utf-8", "utf-8-sig", "utf-16")),
        ("utf-16-le", WESTERN),
        ("utf-16-be", WESTERN),
        ("cp1252", WESTERN),
        ("cp1251", ["Иван Петров"]),
        ("gbk", ["张伟 录音"]),
    ],
)
def test_a_few_letters_among_much_ascii_keep_their_meaning(tmp_path, encoding, names, rows):
    for name in names:
        lines = [f"audio/{i}.wav,spoof,{name if i % 7 == 1 else 'ann'}\n" for i in range(rows)]
        text = "path,label,speaker\n" + "".join(lines)
        (tmp_path / "m.csv").write_text(text, encoding, newline="\r\n")
        assert read_text(tmp_path / "m.csv") == text


@pytest.mark.parametrize("text", ["é,é\n", "path\n" + "ção,1\n" * 50, "😀🎤🎧" * 9])
def test_utf_8_is_never_taken_for_anything_else(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, "utf-8")
    assert read_text(tmp_path / "m.csv") == text


@pytest.mark.parametrize("name", ["m.xlsx", "m.XLS", "renamed.csv"])
def test_a_workbook_gets_the_advice_to_save_it_as_csv(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(InputError, match="save it as CSV"):
        read_text(tmp_path / name)


@pytest.mark.parametrize(
    ("word", "others", "value"),
    [
        ("1,200", ["0,5"], 1.2),
        ("1,200", ["0,250"], 1.2),
        ("-1,200", ["1234,567"], -1.2),
        ("1,200", ["1.200,5"], 1.2),
        ("1,200", ["0.5"], 1200),
        ("1,200", ["1,000,000"], 1200),
        ("1,200", ["2,300.5"], 1200),
        ("1.200", [], 1.2),
        ("1.200", ["0.5", "1,200"], 1.2),
        ("1,200.5", [], 1200.5),
        ("1.200,5", [], 1200.5),
        ("1,200,300", [], 1_200_300),
        ("1,2005", [], 1.2005),
        ("−1,5E-02", [], -0.015),
    ],
)
def test_other_numbers_settle_a_comma(word, others, value):
    assert number_parser([word, *others])(word) == value


@pytest.mark.parametrize(
    ("word", "others"),
    [
        ("1,200", []),
        ("1,200", ["950", "2,300", "a.wav"]),
        ("1,200", ["1.300"]),
        ("1,200", ["0,5", "0.5"]),
        ("1.200", ["0,5"]),
    ],
)
def test_an_unsettled_comma_is_refused(word, others):
    with pytest.raises(ValueError, match="could mean 1200 or 1 and a fraction"):
        number_parser([word, *others])(word)
