"""Words that the rules treat specially, written for this package."""


def _groups(text: str) -> dict[str, list[str]]:
    """Each word's companions in its group. Commas separate the groups."""
    groups = map(str.split, text.split(","))
    return {word: [w for w in group if w != word] for group in groups for word in group}


CLAUSE_WORDS = "that because while although though if unless whether since until so as".split()
# Words whose scope changes what follows from a sentence.
SCOPE_WORDS = frozenset(
    """no nobody none nothing neither nor without all every each any anyone anything everyone
    everybody everything few only or hardly rarely seldom barely than too enough except lack
    lacks about almost nearly least most dont doesnt didnt isnt arent cant wont""".split()
)
# Words that make "not" ungrammatical, or leave a sentence and its negation both true.
NOT_NEGATABLE = SCOPE_WORDS | frozenset(
    """some someone somebody something somewhere several many other others another sometimes often
    also still already just both but may might must ought shall either yet ever even anymore
    much one various somewhat pretty quite probably""".split()
)
COMMON = frozenset(
    """the and are was were has have had for with that this these those there they their his her
    its you your our not but from into will would can could been being who what which some all
    one very about out than then them she him does did""".split()
)
NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()
CAPTION_STARTS = frozenset("a an people man woman men women group several".split() + NUMBERS)
PROSE_WORDS = frozenset("i you we our my your was were had said did been however percent".split())
PEOPLE = frozenset("man woman boy girl guy lady person child kid".split())
GENDERED = frozenset("he him his himself she her hers herself".split())

# Members of a group exclude each other.
COLOURS = _groups("red blue green yellow purple pink brown black white gray")
SIBLING_NOUNS = _groups(
    """dog cat horse cow sheep goat pig rabbit monkey elephant camel lion,
    guitar piano violin flute trumpet saxophone cello banjo harp accordion clarinet,
    beer wine coffee tea milk juice whiskey lemonade, kitchen bathroom bedroom garage cellar attic,
    car bicycle bus boat train airplane motorcycle tractor, apple banana peach pear lemon melon,
    carrot potato tomato onion cucumber pumpkin, pizza sandwich cake salad burger pancake,
    soccer tennis baseball basketball hockey golf volleyball, beach street rooftop,
    forest desert meadow swamp, shirt dress coat, wood metal plastic cardboard,
    hat scarf glove apron, church library restaurant hospital museum factory stadium,
    morning afternoon evening, summer winter autumn, chair table bed ladder,
    doctor lawyer farmer soldier chef pilot, mother father uncle aunt, brother sister, man woman,
    boy girl, husband wife, son daughter, king queen, lake ocean river"""
)
ORDINALS = _groups("first second third fourth fifth sixth seventh eighth ninth tenth")
SIBLING_NAMES = _groups(
    """January February March April June July August September October November December,
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday,
    France Spain Italy Germany Greece Portugal China Japan India Egypt Mexico Canada Brazil Russia
    Ireland Israel Malaysia Australia Kenya Peru Sweden Poland Vietnam Iran,
    Paris London Rome Madrid Tokyo Berlin Athens Dublin Chicago Boston Jerusalem Istanbul,
    French Spanish Italian German Greek Chinese Japanese Indian Egyptian Mexican Russian Irish,
    Europe Asia Africa, Texas California Florida Ohio Alaska Hawaii, Mars Venus Jupiter Saturn"""
)
OPPOSITES = _groups(
    """happy sad, big small, large tiny, tall short, young old, hot cold, wet dry, clean dirty,
    empty full, rich poor, strong weak, good bad, easy difficult, cheap expensive, quiet noisy,
    safe dangerous, wide narrow, thick thin, high low, asleep awake, alive dead, true false,
    legal illegal, possible impossible, beautiful ugly, indoor outdoor, indoors outdoors,
    inside outside, quickly slowly, loudly quietly, upstairs downstairs, sitting standing,
    laughing crying, smiling frowning, winning losing, won lost, buying selling, bought sold,
    pushing pulling, loves hates, loved hated, increased decreased, accepted rejected,
    ancient modern, northern southern, eastern western, above below, before after, deep shallow,
    smooth rough, bright dim, married unmarried, guilty innocent, honest dishonest, polite rude,
    calm nervous, brave cowardly, healthy sick, simple complex, common rare, useful useless,
    successful unsuccessful, popular unpopular, important unimportant, positive negative,
    permanent temporary, urban rural, voluntary compulsory, visible invisible, uphill downhill,
    ascending descending, entering exiting, enters exits, arriving departing, arrived departed,
    wins loses, buys sells, pushes pulls, sits stands, laughs cries, smiles frowns, likes dislikes,
    liked disliked, rose fell, rising falling, increasing decreasing, improved worsened,
    succeeded failed, agreed disagreed, supported opposed, allowed forbidden, praised criticized,
    remembered forgot, strengthened weakened, higher lower, larger smaller, better worse,
    happily sadly, carefully carelessly"""
)
SYNONYMS = _groups(
    """big large, small little, happy glad, sad unhappy, quickly rapidly, huge enormous,
    couch sofa, kid child, kids children, photo photograph, photos photographs, bike bicycle,
    bikes bicycles, car automobile, cars automobiles, woman lady, women ladies, movie film,
    ocean sea, smart clever, wealthy rich, begins starts, began started, bought purchased,
    buying purchasing, jumping leaping, jumps leaps, shouting yelling, talking speaking,
    beside alongside, beneath underneath, trash garbage, gift present, pants trousers"""
)
# WordNet's senses of the general words that ordinary text uses, for countable things.
GENERAL_NOUNS = """person animal bird dog insect vehicle boat musical_instrument weapon tool
    building garment vegetable tree flower athlete musician machine room""".split()
PLURALS = dict(
    pair.split(">")
    for pair in """man>men woman>women child>children person>people wife>wives sheep>sheep
    scarf>scarves potato>potatoes tomato>tomatoes foot>feet tooth>teeth knife>knives
    mouse>mice fish>fish deer>deer shelf>shelves leaf>leaves wolf>wolves calf>calves""".split()
)
# Verbs that have a passive and that the object is unlikely to do in return, with participles.
PARTICIPLES = dict(
    pair.split(">")
    for pair in """chase>chased carry>carried push>pushed pull>pulled feed>fed follow>followed
    teach>taught lift>lifted ride>ridden throw>thrown kick>kicked catch>caught eat>eaten
    drive>driven paint>painted wash>washed cut>cut read>read hold>held kill>killed build>built
    write>written buy>bought sell>sold cook>cooked clean>cleaned fix>fixed repair>repaired
    climb>climbed examine>examined prepare>prepared use>used create>created destroy>destroyed
    interview>interviewed pet>petted open>opened wear>worn""".split()
)
# Adjectives that narrow their noun, unlike "former" or "fake".
PLAIN_ADJECTIVES = frozenset(
    """young old elderly little small large big tall huge tiny long new happy sad beautiful busy
    crowded empty wooden dirty wet colorful blond blonde dark bright narrow famous ancient modern
    heavy local strong quiet grassy snowy sandy rocky shirtless bearded striped major detailed
    popular expensive annual serious historic traditional""".split()
) | frozenset(COLOURS)
PLACE_PREPOSITIONS = frozenset("in on at near during beside behind under inside outside".split())
SYLLABLES = "ka ve lo mir tan zu bre osh ni dal qui ren sa tho wy gor el pha dri um ja bek".split()
FIRST_NAMES = "Anna Omar Priya Tom Mei Carlos Ingrid Kofi Sarah Ivan Yuki David Amara Luca".split()
ATTRIBUTIONS = (
    "officials said|a spokesman said on Monday|according to a report|the newspaper reported"
    "|she told reporters|he said in a statement|witnesses said"
).split("|")
# What a sentence inside each frame is to the whole. Each label has frames with a negation.
FRAMES = {
    label: [frame.strip() for frame in frames.split("|")]
    for label, frames in {
        "entailment": """WHO knew that {}|WHO did not know that {}|WHO didn't notice that {}
            |WHO confirmed that {}|WHO forgot that {}|it is true that {}|it turns out that {}
            |there is no doubt that {}|it is no secret that {}|clearly, {}|of course, {}
            |because {}, WHO came back|although {}, WHO did not mind|WHO was glad that {}""",
        "neutral": """WHO hoped that {}|WHO asked whether {}|WHO did not say whether {}
            |WHO wondered if {}|it is not clear whether {}|nobody knows if {}|maybe {}|perhaps {}
            |it is possible that {}|if {}, WHO will hear of it|unless {}, WHO will not come
            |either {}, or WHO is mistaken|WHO didn't ask if {}|suppose that {}""",
        "contradiction": """it is not true that {}|it is false that {}|it isn't the case that {}
            |WHO wrongly believed that {}|WHO falsely claimed that {}|it is a myth that {}""",
    }.items()
}
SPEAKERS = [*FIRST_NAMES, "she", "he", "the mayor", "the reporter", "my neighbor", "the teacher"]
