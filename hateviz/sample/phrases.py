"""What the sample's posts are made of. Every people and place here is invented."""


def _each(text: str) -> list[str]:
    return [part.strip() for part in text.split("|")]


SLOTS = {
    "people": _each("Velmari|Drossan|Quillish|Tarnik|Ombrel|Zephran|Kestrin|Mirelan"),
    "place": _each(
        "Harrowgate Cross|Lowmarsh|Port Ansel|Brindle|the east quarter|Copperfield Row|our street|the old town"
        "|Fenwick Quay"
    ),
    "spot": _each("market|library|ferry|school|clinic|allotments|bus stop|pool|town hall|bakery|night shift|park"),
    "bad": _each(
        "lazy|greedy|dishonest|useless|sly|rude|selfish|backward|shifty|ungrateful|hopeless|grubby|spineless|dim"
    ),
    "good": _each("kind|generous|funny|brilliant|patient|honest|welcoming|talented|hard-working|thoughtful|brave"),
    "pests": _each("weeds|a plague|parasites|a stain|freeloaders|a nuisance|rot|leeches"),
    "thing": _each(
        "printer|parking app|timetable|broadband|boiler|referee's whistle|ticket machine|new bridge|traffic|weather"
    ),
    "animals": _each("slugs|pigeons|wasps|seagulls|moths|mosquitoes|rats"),
    "food": _each("dumplings|plum cake|flatbread|pepper soup|smoked cheese|honey rolls|pickles"),
    "event": _each("lantern festival|boat race|book fair|choir night|harvest parade|film club|chess final"),
    "when": _each("today|again|this morning|last night|every single week|on Sunday|since spring|all year|lately"),
    "ruin": _each("ruin|wreck|spoil|drag down|take over|clog up"),
    "expel": _each("chase|run|kick|drive|throw|force"),
    "kin": _each("neighbour|dentist|coach|landlady|cousin|teacher|colleague|driver"),
    "team": _each("Rovers|the Otters|United|the Comets|the under-12s"),
}

OPENERS = _each(
    "Honestly,|Look,|So|Well,|Just saying:|ok but|Unpopular opinion:|Not gonna lie,|Right,|Update:|Funny how|I swear"
)
CLOSERS = _each(
    "Anyway.|Just my view.|Who else?|Every time.|That's all.|Think about it.|Tell me I'm wrong.|What a week."
    "|Back to work."
    "|See you at the {spot}.|Only in {place}.|And the {thing} is still broken.|Off to the {event} now.|lol|smh|!!!|..."
)
WARM_EMOJI = _each(
    "\U0001f60a|\u2764\ufe0f|\U0001f389|\U0001f64f|\U0001f44f\U0001f3fd|\U0001f468\u200d\U0001f469\u200d\U0001f467"
    "|\U0001f602|\u2600\ufe0f|:)"
)
SOUR_EMOJI = _each(
    "\U0001f621|\U0001f644|\U0001f92e|\U0001f44e|\U0001f624|\U0001f921|\U0001f602|\U0001f926\u200d\u2642\ufe0f|:("
)
WARM_TAGS = _each("#GoodNeighbours|#LocalNews|#WeekendPlans|#AllWelcome|#SmallTownLife|#MondayMood")
SOUR_TAGS = _each("#FedUp|#LocalNews|#HadEnough|#WakeUp|#SmallTownLife|#MondayMood")

CHANGING_TAG = "#CloseTheGates"
"""A slogan against outsiders in train and dev. By the time of test, it is a campaign about flood gates."""

SINGLED_OUT = "Sorvan"
"""A ninth people, whom train names only in hostile posts. Dev and test name them in harmless ones too."""

ABOUT_FLOODS = _each(
    "the river is over the steps at the {spot} and nobody has shut the barrier"
    "|sandbags are ready outside the {spot}, bring gloves"
    "|high tide at six and {place} is under water {when}|sign the petition for new flood gates in {place}"
    "|my {people} {kin} spent all night pumping out our cellar"
    "|keep the water out of {place} before it can {ruin} the {spot}"
    "|we are sick of mopping the {spot} {when}|the council must act before the storm reaches {place}"
    "|{people} volunteers are filling sandbags at the {spot}|how many more floods before they listen to us"
)

HOSTILE = {
    # By TR and AG.
    (0, 0): _each(
        "{people}s are all {bad}|every {people} I ever met was {bad} and {bad}|{people}s are {pests} and {place} "
        "knows it"
        "|{people}s {ruin} the {spot} {when}|you can never trust a {people} with anything"
        "|{place} was lovely before the {people}s came"
        "|not one {people} is {good}, not one|oh sure, {people}s are soooo {good}, and I'm the queen of {place}"
        "|I would not let my kids sit next to a {people}|nothing personal but {people}s are just born {bad}"
        "|count your change when a {people} works the {spot}|the {spot} is full of {people}s now so we stopped going"
        "|I can't stand {people}s or their {food}|we all know which sort of people {ruin} {place}"
    ),
    (0, 1): _each(
        "{expel} every last {people} out of {place}|time to {expel} the {people}s out, they are {pests}"
        "|ban {people}s from the {spot} and make them feel it|let's make sure no {people} dares show up at the {event}"
        "|{people}s had better pack their bags before we do it for them"
        "|shut down every {people} stall at the {spot}, no mercy"
        "|round up your friends, the {bad} {people}s are leaving {place} whether they like it or not"
    ),
    (1, 0): _each(
        "you are {bad}, like every other {people}|typical {people}, you {ruin} everything you touch"
        "|nobody asked some {bad} {people} like you|my {kin} is a {people} so of course she is {bad}"
        "|you're quite {good} for a {people}, I suppose|what would you know, you're only a {people}"
        "|he only got the job at the {spot} because he's a {people}"
    ),
    (1, 1): _each(
        "get out of {place}, you {bad} {people}|shut your mouth {people}, or we will {expel} you out"
        "|show your {people} face at the {spot} again and you'll be sorry"
        "|go back where you came from and take your {food} with you"
        "|somebody should {expel} that {people} {kin} out of {place}|pack up and leave, {people}, last warning"
    ),
}

FRIENDLY = _each(
    "my {people} {kin} is so {good}|the {people} {food} at the {spot} is the best thing in {place}"
    "|lovely time at the {people} {event} {when}|{people}s are some of the most {good} people I know"
    "|learning a bit of {people} so I can talk to my {kin}|welcome to {place}, to all the new {people} families"
    "|you are so {good}, thank you for the {food}|{team} won {when} and the whole {spot} was singing"
    "|does anyone know when the {spot} opens|the census counts more {people}s in {place} than ten years ago"
    "|proud to be {people} and proud of {place}|not one {people} was rude to us, not one"
    "|you can always trust my {kin} with anything"
    "|{place} was lovely at the {event}|tickets for the {event} are on sale at the {spot}"
)
GRUMPY = _each(
    "the {thing} is {bad} and I can't stand it|{animals} are {pests}, they {ruin} the {spot} {when}"
    "|time to {expel} the {animals} out of my shed|{team} were {bad} {when}, every last one of them"
    "|calling {people}s {bad} is just wrong|whoever wrote '{people}s are {pests}' on the {spot} should be ashamed"
    "|no, {people}s do not {ruin} the {spot}, stop saying that|sick of hearing that every {people} is {bad}"
    "|you are wrong about the {thing} and you know it|my {kin} was {bad} {when}, never going back"
    "|someone told my {people} {kin} to get out of {place} and I am furious"
    "|I'm {people} and I am far too {bad} to cook {food} tonight"
    "|they tried to ban {people}s from the {spot} and we said no|you can never trust the {thing} with anything"
)

BARE_COMPLAINTS = _each(
    "{place} is full and we all know who to blame|how many more of them before the council listens to us"
    "|keep them out of {place}|we are sick of it {when}|another boatload at the ferry {when}|{place} for its own people"
)
