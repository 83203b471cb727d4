"""Words and phrases that the rules put in each other's place, written for this package."""

import re


def _rows(text: str) -> list[list[str]]:
    return [row.strip().split("=") for row in " ".join(text.split()).split(",")]


def _both_ways(text: str) -> dict[str, list[str]]:
    return {word: [w for w in row if w != word] for row in _rows(text) for word in row}


def any_of(phrases: "dict[str, list[str]] | list[str]") -> re.Pattern[str]:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w'-])")


# The first of a row may be replaced by any of the others.
PARAPHRASES = {
    first: others
    for first, *others in _rows(
        """film=movie, films=movies, began=started=commenced, started=began, begins=starts,
        founded=established=set up, established=founded=set up, built=constructed=put up,
        constructed=built, located in=situated in=found in, is located=lies=is, situated=located,
        died=passed away, purchased=bought, bought=purchased=acquired, acquired=took over=obtained,
        received=got=was given, released=put out=brought out, was released=came out,
        published=issued=brought out, known as=called=referred to as, is known for=is noted for,
        best known=well known=known, called=named, named after=named for,
        approximately=about=roughly, large=big, largest=biggest, larger=bigger, small=little,
        many=a lot of=numerous, several=a number of=multiple=some, numerous=many,
        served as=worked as=was, worked as=was, consists of=is made up of=comprises,
        contains=has=includes, includes=has, features=has=includes, including=such as,
        due to=because of=owing to, because of=due to, prior to=before, following the=after the,
        after the=following the, during the=in the course of the, currently=now=at present,
        originally=at first=initially, initially=at first, eventually=in the end=finally,
        subsequently=later=afterwards, later=afterwards, mainly=mostly=chiefly,
        primarily=mainly=mostly, usually=normally=typically, often=frequently, typically=usually,
        attended=went to, returned to=went back to=came back to, moved to=relocated to=went to,
        joined=became part of, defeated=beat, married=wed, was married to=was the spouse of,
        resigned=stepped down=quit, remained=stayed, remains=stays, continued to=went on to,
        attempted to=tried to, decided to=chose to, announced=made public=declared, stated=said,
        said=stated, wrote=authored, written by=authored by=penned by, created=made,
        produced by=made by, developed=created, designed by=planned by, completed=finished,
        ended=finished=came to an end, was held=took place, took place=happened=was held,
        occurred=happened=took place, increased=rose=went up=grew, decreased=fell=went down=dropped,
        reduced=cut=lowered, destroyed=wrecked, demolished=torn down=pulled down, discovered=found,
        selected=chosen, appointed=named=made, elected=voted in as, required=needed, requires=needs,
        allows=permits, allowed=permitted, provides=gives=offers, provided=gave=supplied,
        assisted=helped, participated in=took part in, competed in=took part in, appeared in=was in,
        stars=features, starring=featuring, studied at=was a student at,
        graduated from=studied at=is a graduate of, is based in=has its base in,
        headquartered in=based in, owned by=in the hands of, company=firm=business, companies=firms,
        town=place, village=settlement, country=nation, area=region, region=area, people=persons,
        residents=inhabitants, children=kids, author=writer, novelist=writer, novel=book,
        album=record, song=track=tune, band=group, singer=vocalist=musician, actress=performer,
        actor=performer, footballer=football player, politician=political figure, painter=artist,
        physician=doctor, attorney=lawyer, television=TV, series=show, United States=US=U.S.=USA,
        United Kingdom=UK, American=US, World War II=the Second World War, university=college,
        ship=vessel, aircraft=plane, soldiers=troops, troops=soldiers, son of=child of,
        daughter of=child of, father=dad=parent, mother=parent, wife=spouse, husband=spouse,
        brother=sibling, sister=sibling, famous=well-known, important=significant, major=big,
        main=principal=chief, entire=whole, final=last, former=one-time, annual=yearly,
        annually=every year, illegal=against the law, near=close to, a member of=part of,
        a population of=a total population of, as well as=and, killed=slain, injured=hurt,
        arrested=detained, opened=was opened, closed=shut, retired=went into retirement,
        is used=is employed, commonly=often, difficult=hard, rapidly=quickly, almost=nearly"""
    )
}
OPPOSITES = _both_ways(
    """won=lost, wins=loses, winning=losing, before=after, increased=decreased, increase=decrease,
    rose=fell, more=less, most=least, largest=smallest, larger=smaller, highest=lowest,
    higher=lower, oldest=youngest, older=younger, longest=shortest, north=south, east=west,
    northern=southern, eastern=western, first=last, early=late, earlier=later, opened=closed,
    began=ended, started=stopped, bought=sold, accepted=rejected, approved=rejected,
    supported=opposed, joined=left, success=failure, successful=unsuccessful, positive=negative,
    public=private, legal=illegal, allowed=forbidden, with=without, above=below, inside=outside,
    majority=minority, victory=defeat, large=small, major=minor, best=worst, son=father,
    daughter=mother, husband=brother, wife=sister, male=female, men=women, built=demolished,
    included=excluded, including=excluding, praised=criticized, agreed=refused, always=never,
    often=rarely, common=rare, strong=weak, high=low, gained=lost, arrived=departed,
    guilty=innocent, confirmed=denied, hired=fired, maximum=minimum, expanded=shrank,
    defeated=lost to, American=British=Canadian=Australian, French=German=Italian=Spanish,
    Indian=Chinese=Japanese, film=novel=album, village=city, directed=produced=reviewed,
    singer=painter=lawyer, football=cricket=tennis, comedy=horror=documentary, river=mountain,
    gold=silver=bronze"""
)
# A weaker phrase, then stronger ones from which it follows.
HEDGES = _rows(
    """may=will=must, might=will, could=will, may be=is certain to be, is expected to=will,
    is likely to=will, plans to=will, is scheduled to=will, some=all, many=all, most=all,
    several=all, Some=All, Many=All, Most=All, often=always, sometimes=always, usually=always,
    generally=always, typically=always, mostly=entirely, mainly=only, partly=completely,
    primarily=exclusively, largely=entirely, partially=fully, probably=certainly,
    possibly=definitely, allegedly=certainly, reportedly=definitely, accused of=convicted of,
    charged with=convicted of, tried to=managed to, attempted to=managed to, was nominated for=won,
    is believed to=is known to, is thought to=is known to"""
)
# What could be said of nearly anything, and that a source seldom says.
DETAILS = """for the first time|after a long delay|despite strong opposition|at great expense
|with government support|because of financial problems|to wide acclaim|by accident|in secret
|against the advice of experts|after a public vote|with the help of volunteers|for tax reasons
|ahead of schedule|following a lawsuit|during a storm|at the request of the family|free of charge
|as part of a larger deal|in response to complaints|for health reasons|, which caused a scandal
|, which was a record|, which surprised many people|, and won an award for it|, to save money
|, according to the police|, making it the largest in the country|, leading to protests"""
OPENERS = """Yes, |Well, |Actually, |I know that |I read that |Oh, |Yeah, |In fact, |Sure, |Right,
|According to the text, |The article says that |Apparently |It seems that |As far as I know, """
REMARKS = """I love it|I have never been there|my brother told me all about it
|I think it is the best|I used to study that|it is my favorite|I saw it last year
|I don't like it much|it is very popular
|I have always wanted to try that|my family goes there a lot|I have one at home|it's a lot of fun
|everyone should see it|I wrote a paper on it|I hear it is expensive|I grew up with it"""


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split("|")]
