from hateviz.ui.components import markup


def test_a_text_that_opens_with_a_mention_reads_right_to_left_and_keeps_the_mention_whole():
    assert markup.tweet("@user שלום <3") == (
        '<span class="hv-text" dir="rtl"><bdi dir="ltr">@user</bdi> שלום &lt;3</span>'
    )


def test_terms_in_an_english_sentence_keep_their_order():
    shown = markup.glossed("The run's worst are 'שלום', 'עולם'").unescape()
    assert shown == "The run's worst are '\u2068שלום\u2069', '\u2068עולם\u2069'"
