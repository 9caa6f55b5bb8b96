import io
import zipfile

import openpyxl

from tests.term import command
from tests.web.samples import MARKUP

SHEET = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Essay (73)\nPoints Possible,,,,,120\n"
    f"Student 1,11,s1,a,A,\n{MARKUP},13,s3,c,A,7.00\n"
)


def test_a_download_is_what_the_page_showed_and_the_command_writes(ta, hw3, tmp_path):
    hw3.decide("adjust", "s1", "total", 45)
    hw3.decide("adjust", "s3", "total", 30)
    page = ta.send(ta.open("export").form("/fill"), sheet=(io.BytesIO(SHEET.encode()), "成绩.csv"))
    assert page.soup.select_one("datalist option")["value"] == "Essay (73)"
    page = ta.send(page.form("/fill"), column="Essay")
    assert "is out of 120" in page.text("#problem")
    page = ta.send(page.form("/fill"), scale="yes")
    assert MARKUP in page.text("#changes") and "90" in page.text("#changes")
    form = page.form("/fill")
    form.fields |= {"scale": "yes", "give": "sheet"}
    assert "no grade yet" in ta.send(form).text("#problem")

    form.fields["leave_out"] = "on"
    (tmp_path / "sheet.csv").write_text(SHEET)
    options = "--column=Essay", "--scale", "--leave-out", "--out=成绩-filled.csv"
    said = command("export", "out", "sheet.csv", *options)
    steps = [f"{n}. {step.text}" for n, step in enumerate(page.soup.select("#steps li"), 1)]
    assert steps == said.splitlines()[-2:]
    written = (tmp_path / "成绩-filled.csv").read_bytes()
    assert ta.client.post(form.action, data=form.fields).data == written
    feedback = ta.client.post(form.action, data=form.fields | {"give": "feedback"})
    assert zipfile.is_zipfile(io.BytesIO(feedback.data))
    hw3.decide("adjust", "s1", "total", 46)
    again = ta.send(form)
    assert "have changed" in again.text("#problem") and "92" in again.text("#changes")


def test_the_terms_workbook_waits_for_everyone(ta, hw3):
    hw3.decide("adjust", "s1", "total", 45)
    assert "45 75" in ta.open("term").soup.select_one("#totals").get_text(" ", strip=True)
    form = ta.open("term").form("/make")
    assert "no percentage yet" in ta.send(form, give="xlsx").text("#problem")
    assert "can be dropped" in ta.open("term?drop=1").text("#problem")
    book = ta.client.post(form.action, data=form.fields | {"give": "xlsx", "leave_out": "on"}).data
    rows = {row[0]: row for row in openpyxl.load_workbook(io.BytesIO(book))["term"].values}
    assert (rows["s1"][4], rows["s2"][4]) == (75, None)
