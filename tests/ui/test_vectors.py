OFFER = "Use the multilingual encoder"


def buttons(page):
    return {button.label: button for button in page.button}


def test_overview_offers_the_multilingual_encoder_until_it_is_answered_and_never_for_english(open_page, workspace):
    texts = {"de": "Unser Nachbar redet heute wieder nur Blödsinn", "en": "They talk about the weather all day long"}
    for name, text in texts.items():
        workspace.import_data(name, [{"text": f"{text} {row}", "label": row % 2} for row in range(40)])
    assert OFFER not in buttons(open_page(dataset="en"))
    offered = buttons(open_page(dataset="de"))
    assert OFFER in offered
    offered["Keep the default"].click().run()
    assert OFFER not in buttons(open_page(dataset="de"))
