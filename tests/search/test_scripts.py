"""Scripts that the model does not know, and those that are written without spaces."""

import apsw
import pytest

from memwell_daemon.index import vectors
from memwell_daemon.models import catalog, vocabulary
from memwell_daemon.models.embedder import Embedder, known_share
from memwell_daemon.store import migrations
from tests.support.sandbox import MODELS

# A query, the note that it asks for, and two others.
UNSPACED = {
    "thai": (
        "ใบรับรองหมดอายุเมื่อไหร่",
        "ใบรับรองของเซิร์ฟเวอร์จะหมดอายุในเดือนมีนาคม",
        "สำรองฐานข้อมูลทุกคืนตอนตีสอง",
        "ทีมงานกินข้าวกลางวันด้วยกันทุกวันศุกร์",
    ),
    "lao": (
        "ສຳຮອງຂໍ້ມູນຕອນໃດ",
        "ພວກເຮົາສຳຮອງຂໍ້ມູນທຸກຄືນ",
        "ແມວມັກກິນປາ",
        "ກອງປະຊຸມເລີ່ມເກົ້າໂມງເຊົ້າ",
    ),
    "khmer": (
        "តើកិច្ចប្រជុំចាប់ផ្តើមនៅពេលណា",
        "កិច្ចប្រជុំចាប់ផ្តើមម៉ោងប្រាំបួន។",
        "ឆ្មាចូលចិត្តស៊ីត្រី។",
        "យើងបម្រុងទុកទិន្នន័យរៀងរាល់យប់។",
    ),
    "burmese": (
        "အစည်းအဝေးဘယ်အချိန်စမလဲ",
        "အစည်းအဝေးကိုးနာရီမှာစမယ်။",
        "ကြောင်ကငါးကြိုက်တယ်။",
        "ညတိုင်းဒေတာကိုသိမ်းတယ်။",
    ),
}
UNRELATED = [
    "数据库每晚备份",
    "会议室已预订",
    "寿司は新鮮です",
    "ყავა მზადაა",
    "Lunch is at noon 🎉",
]


def texts(reply):
    return [hit["text"] for hit in reply["results"]]


@pytest.fixture(scope="module")
def embedder(shared_with_models):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMWELL_MODEL_DIR", MODELS)
        return Embedder.load("default", catalog.find("embedding", "default"), "cpu")


@pytest.mark.parametrize("mode", ["fast", "quality"])
def test_unknown_characters_never_match_each_other(semantic, mode):
    for text in UNRELATED:
        assert not semantic.remember(text).get("similar")
    for query in ("证书", "ใบรับรอง", "სერვერი", "🚀", "证书 2024"):
        found = semantic.search(query, mode=mode)
        assert (found["confidence"], texts(found)) == ("none", []), query
    semantic.remember("证书将在三月过期")
    assert texts(semantic.search("证书", mode=mode)) == ["证书将在三月过期"]


@pytest.mark.parametrize("script", UNSPACED)
def test_words_find_a_note_in_a_script_without_spaces(semantic, script):
    query, *notes = UNSPACED[script]
    for text in notes:
        assert not semantic.remember(text).get("similar")
    found = semantic.search(query, mode="quality")
    assert (texts(found)[0], found.get("reranked", 0)) == (notes[0], 0)
    assert notes[2] not in texts(found)


def test_a_short_word_is_found_inside_a_run(memory):
    for text in ("ลูกแมวนอนบนโซฟา", "สุนัขเห่าเสียงดัง"):
        memory.remember(text)
    assert texts(memory.search("แมว")) == texts(memory.search("แม")) == ["ลูกแมวนอนบนโซฟา"]


def test_a_correction_in_an_unknown_script_is_shown_its_elder_by_words(semantic):
    older = semantic.remember("ใบรับรองของเซิร์ฟเวอร์จะหมดอายุในเดือนมีนาคม")
    semantic.remember("สำรองฐานข้อมูลทุกคืนตอนตีสอง")
    newer = semantic.remember("ใบรับรองของเซิร์ฟเวอร์จะหมดอายุในเดือนตุลาคม")
    assert [hit["id"] for hit in newer["similar"]] == [older["id"]]


def test_the_known_part_of_a_note_keeps_its_meaning(semantic):
    for text in ("PostgreSQL database backups 每晚备份", "Lunch is at noon", "会议室已预订"):
        semantic.remember(text)
    assert texts(semantic.search("how is sql data saved?"))[0].startswith("PostgreSQL")


@pytest.mark.parametrize(
    ("text", "words", "share"),
    [
        ("Café, Москва", ["Café,", "Москва"], 1),
        ("shipped🎉", ["shipped"], 1),
        (f"sum {'a1' * 60}", ["sum"], 1),
        ("TLS 证书", ["TLS"], 1 / 3),
        ("证书过期了.", ["."], 0),
    ],
)
def test_a_model_reads_only_what_it_knows(embedder, text, words, share):
    reading = vocabulary.read(embedder._tokenizer, text)
    assert (reading.text.split(), len(reading.text)) == (words, len(text))
    assert known_share(embedder.embed_query(text).vector) == pytest.approx(share, abs=0.01)


def test_the_reranker_has_no_opinion_of_what_it_cannot_read(semantic):
    for text in ("სერვერი ყავა მზადაა", "სერვერი გამორთულია"):  # Georgian passes for English
        semantic.remember(text)
    found = semantic.search("სერვერი", mode="quality")
    assert (len(found["results"]), found.get("reranked", 0)) == (2, 0)


def test_an_older_store_embeds_such_notes_again():
    db = apsw.Connection(":memory:")
    migrations.migrate(db, migrations.STEPS[:1])
    db.execute("INSERT INTO generations (id, model) VALUES ('g', 'default')")
    for seq, body in enumerate(["lunch", "обед", "tls 证书 书", "แม มว ว"], 1):
        db.execute("INSERT INTO terms (rowid, head, body) VALUES (?, '', ?)", (seq, body))
        db.execute("INSERT INTO passages VALUES (?1, 1, ?1, 0, 1, x'00', x'01')", (seq,))
        db.execute("INSERT INTO token_signs VALUES (?, x'01')", (seq,))
    migrations.migrate(db)
    assert (vectors.due(db, 1, 10), vectors.keys(db, 1)) == ([4, 3], [1, 2])
    assert db.execute("SELECT count(*) FROM token_signs").get == 2
