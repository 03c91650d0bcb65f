import io
import textwrap
import unicodedata
from datetime import UTC, datetime
from email.message import EmailMessage

import docx
import pptx
import pytest

from tests.files.reading import read, tarred

PARAGRAPHS = [
    "The pier at Tarrowin will reopen at noon on Friday, three weeks after a storm tore away its landing "
    "stage, the harbour board said. Acme Rail will run extra trams from Eldmoor all weekend.",
    "Repairs cost less than the board had feared, and the café at the far end, which was flooded twice, "
    "has a new roof. Ada Quill, who runs it, expects a busy summer.",
]
BODY = "\n\n".join(PARAGRAPHS)
STORY = f"Pier reopens\n\n{BODY}\n"
WRAPPED = "Pier reopens\n\n" + "\n\n".join(textwrap.fill(paragraph, 60) for paragraph in PARAGRAPHS)


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def pdf(*lines):
    drawing = "BT /F 10 Tf 12 TL 50 750 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>>>>>"
    return f"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{font}>>endobj
4 0 obj<</Length {len(drawing)}>>stream
{drawing}
endstream endobj
5 0 obj<</CreationDate(D:20260303081500+11'00')/Title(untitled)>>endobj
trailer<</Root 1 0 R/Info 5 0 R>>""".encode("cp1252")


@pytest.mark.parametrize(
    "content",
    [
        STORY,
        WRAPPED,
        "\ufeff" + WRAPPED.replace("\n", "\r\n"),
        STORY.encode("utf-16"),
        unicodedata.normalize("NFD", STORY),
        f"\n\n{STORY}",
    ],
)
def test_a_text_is_the_same_however_it_was_saved(content):
    signal = read(content, "other name.txt").only
    assert (signal.type, signal.title, signal.text, signal.time) == ("document", "Pier reopens", BODY, None)
    assert signal.id == read(STORY).only.id


def test_text_in_another_encoding_is_named_or_refused():
    assert "--encoding" in read(STORY.encode("cp1252")).cause
    assert read(STORY.encode("cp1252"), encoding="cp1252").only.text == BODY


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ada, hello\nWell, the tram was late\nRegards, Bo\n",
        "Late again, no seats.\nLovely staff, cold coach.\nNo wifi, as ever.\nGood, for once.\n",
        "[1] The pier, built in 1902, is shut.",
        "{draft} The pier is shut.",
        "<ada> the tram is late\n<bo> again?",
        "Subject: the pier\n\nIt is shut.",
        "From the harbour board: the pier is shut.",
        "PAR1 is the name of the new tram.",
    ],
)
def test_prose_is_not_taken_for_another_format(text):
    signal = read(text, "notes.txt").only
    assert f"{signal.title} {signal.text}".split() == text.split()


def test_a_table_is_not_taken_for_prose():
    assert len(read("when;remark\n2026-03-03;Late, again\n2026-03-04;Fine, thanks\n", "notes.txt").rows) == 2


def test_naming_a_column_makes_a_text_file_a_table():
    assert len(read("remark\nLate again\nNo seats\n", "notes.txt", text="remark").rows) == 2


@pytest.mark.parametrize(("encoding", "text"), [("windows-1252", "Crème – très"), ("koi8-r", "Пирс закрыт")])
def test_a_page_is_read_in_the_encoding_that_it_declares(encoding, text):
    page = f'<html><head><meta charset="{encoding}"></head><body><p>{text}</p></body></html>'
    assert read(page.encode(encoding)).only.text == text


def test_identical_documents_in_one_archive_stay_two():
    ids = read(tarred({"a.txt": STORY.encode(), "b.txt": STORY.encode()})).ids
    assert (len(set(ids)), ids[0]) == (2, read(STORY).only.id)


def test_a_wire_story():
    header = "-- Pier reopens\n-- By  Ada Quill\n-- Mon May 21, 2012 9:30am EDT\n-- http://wire.example/pier\n"
    signal = read(f"{header}\n \n\n {PARAGRAPHS[0]} \n {PARAGRAPHS[1]}").only
    assert (signal.type, signal.title, signal.author, signal.text) == ("article", "Pier reopens", "Ada Quill", BODY)
    assert (signal.time, signal.url) == (datetime(2012, 5, 21, 13, 30, tzinfo=UTC), "http://wire.example/pier")


def test_a_page_gives_its_article_alone():
    page = f"""<!DOCTYPE html><html><head><meta charset="utf-8"><title>Pier reopens</title>
        <link rel="canonical" href="https://news.example/pier">
        <meta property="article:published_time" content="2026-03-03T08:15:00+11:00"></head>
        <body><nav><a href="/">Home</a></nav><article><h1>Pier reopens</h1><p>{PARAGRAPHS[0]}</p>
        <p>Related: <a href="/storm">Storm tears away the landing stage</a></p><p>{PARAGRAPHS[1]}</p></article>
        <footer>All rights reserved</footer></body></html>"""
    signal = read(page).only
    assert (signal.id, signal.title, signal.text) == ("article:news.example/pier", "Pier reopens", BODY)
    assert signal.time == datetime(2026, 3, 2, 21, 15, tzinfo=UTC)
    assert read(f"<p>{PARAGRAPHS[1]}</p>").only.text == PARAGRAPHS[1]
    assert "no text" in read("<html><body><script>draw()</script></body></html>").cause


def test_pdf():
    signal = read(pdf(*WRAPPED.splitlines())).only
    assert (signal.title, signal.text) == ("Pier reopens", BODY)
    assert signal.time == datetime(2026, 3, 2, 21, 15, tzinfo=UTC)
    assert "OCR" in read(pdf()).cause
    assert "damaged" in read(b"%PDF-1.4 and no more").cause


def test_word():
    document = docx.Document()
    document.add_heading("Pier reopens")
    document.add_paragraph(PARAGRAPHS[0])
    document.add_table(1, 1).cell(0, 0).text = PARAGRAPHS[1]
    signal = read(saved(document)).only
    assert (signal.title, signal.text, signal.author) == ("Pier reopens", BODY, "")


def test_powerpoint():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Pier reopens", PARAGRAPHS[0]
    slide.notes_slide.notes_text_frame.text = PARAGRAPHS[1]
    signal = read(saved(presentation)).only
    assert (signal.title, signal.text) == ("Pier reopens", BODY)


def mail(subject, text):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Ada <Ada@a.example>", "help@b.example", subject
    message["Date"] = "Tue, 03 Mar 2026 08:15:00 +1100"
    message.set_content(text, charset="iso-8859-1")
    return message


def test_mail_has_its_own_words_and_those_of_its_attachments():
    message = mail("Café", "Still broken.\n\nOn Monday, Acme wrote:\n> We are delighted\n> to help\n")
    message.add_alternative("<p>Still broken.</p>", subtype="html")
    message.add_attachment(pdf("One tram ticket"), "application", "pdf", filename="ticket.pdf")
    signal = read(message.as_bytes()).only
    assert (signal.title, signal.author) == ("Café", "ada@a.example")
    assert (signal.text, signal.tags["attachment"]) == ("Still broken.\n\nOne tram ticket", ["ticket.pdf"])
    assert signal.time == datetime(2026, 3, 2, 21, 15, tzinfo=UTC)


def test_a_mailbox_gives_each_message():
    separator = b"From ada@a.example Tue Mar  3 08:15:00 2026\n"
    mailbox = b"\n".join(separator + mail(subject, "From me, thanks").as_bytes() for subject in "AB")
    assert [(signal.title, signal.text) for signal in read(mailbox).signals] == [
        ("A", "From me, thanks"),
        ("B", "From me, thanks"),
    ]


@pytest.mark.parametrize(("content", "name"), [(b"\xd0\xcf\x11\xe0\xa1\xb1", "a.doc"), (rb"{\rtf1 Hi}", "a.rtf")])
def test_an_older_format_names_the_remedy(content, name):
    assert ".docx" in read(content, name).cause


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b"  \n"])
def test_mail_is_the_same_with_other_line_ends(line_end):
    message = mail("Pier", BODY).as_bytes()
    signal = read(message.replace(b"\n", line_end).replace(b"\n  \n", b"\n\n")).only
    assert (signal.id, signal.text) == (read(message).only.id, BODY)


def test_a_markdown_document_with_a_table_in_it_is_a_document():
    table = "| Line | Date | Delays |\n|---|---|---|\n" + "| Coast | 2026-03-03 | 4 |\n" * 9
    assert read(f"# Report\n\nTrains ran late.\n\n## Figures\n\n{table}", "report.md").only.title == "Report"
