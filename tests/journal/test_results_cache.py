import os

from coordinator.journal.results_cache import ResultsCache


def test_a_name_that_is_not_utf8_is_only_a_miss(tmp_path):
    cache, name = ResultsCache(tmp_path, list[str]), os.fsdecode(b"caf\xe9.tmp")
    cache.put("plain", ["a.tmp"])
    cache.put("odd", [name])
    cache.put(name, [])

    assert [cache.get(key) for key in ("plain", "odd", name)] == [["a.tmp"], None, None]
    assert len(list(tmp_path.iterdir())) == 1
