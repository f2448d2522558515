from signoff.testing.prompt_cache import PromptCache


def request(tokens=1000, further_blocks=0):
    blocks = ["word" * tokens, *["more"] * further_blocks]
    content = [{"type": "text", "text": block} for block in blocks]
    return {
        "model": "claude-sonnet-5-6",
        "messages": [{"role": "user", "content": content}],
        "cache_control": {"type": "ephemeral"},
    }


def reads(*asks):
    cache = PromptCache()
    return [cache.usage(ask, now, latency=1)["cache_read_input_tokens"] for ask, now in asks]


def test_an_entry_lives_five_minutes_from_its_last_use():
    assert reads(*((request(), now) for now in (0, 299, 598, 899))) == [0, 1000, 1000, 0]


def test_first_calls_made_together_all_pay():
    assert reads(*((request(), now) for now in (0, 0, 0.5, 1))) == [0, 0, 0, 1000]


def test_a_short_prompt_is_not_cached():
    assert reads((request(511), 0), (request(511), 9)) == [0, 0]
    assert reads((request(512), 0), (request(512), 9)) == [0, 512]


def test_a_breakpoint_sees_twenty_blocks():
    assert reads((request(), 0), (request(further_blocks=19), 9)) == [0, 1000]
    assert reads((request(), 0), (request(further_blocks=20), 9)) == [0, 0]
