"""The English vocabulary of the statement detector."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every form but key=value holds one of these and one of VERBS, so most turns stop at two lookups.
SPEAKERS = _words(
    """
    i i'm i've im me my our the we we're we've
    """
)

# Verbs that give something a new value.
CHANGE_VERBS = _words(
    """
    bumped changed downgraded extended increased lowered migrated moved postponed pushed raised
    reduced relocated renamed rescheduled set switched updated upgraded
    """
)

# The verbs of all forms. A new form needs its verb here.
VERBS = CHANGE_VERBS | _words(
    """
    am are born call come go grew i'm im is live prefer speak study use we're work
    """
)

# One of these anywhere means that the sentence may not be asserting anything.
DOUBT = _words(
    """
    allegedly apparently assume assuming dream dreamed dreamt example fictional guess haha
    hopefully hypothetically ideally if imagine jk joke joking kidding lol maybe perhaps
    possibly pretend probably reckon scenario sometimes story suppose supposedly supposing
    theory think unless unsure whether
    """
)

# Ahead of a clause, one of these makes it a request, a wish, a belief or hearsay.
REPORTING = _words(
    """
    ask asked believe believes check claim claimed claims could doubt ensure false guess hope
    hoping may might once said say says should sure tell tells think thinks thought told until
    untrue verify want wants when whenever wish wonder would write wrong wrote
    """
)

# Subjects that introduce a remark, a passing state, the past or a secret, not a fact to keep.
NOT_SUBJECTS = _words(
    """
    advice and answer apologies are assumption attempt bad battery bet brain bug build but catch
    code commit complaint concern concerns conclusion cpu cursor cvv day doubt download dream
    english error errors estimate exception fault fear feeling feelings fix former function
    grammar guess gut had hand has have head heart hope hopes hunch hypothetical i idea ideal if
    imaginary impression input instinct intention is issue issues it key last life loop mind
    mistake mood morning news not old opinion or original other output passcode passphrase
    passwd password pin pleasure point pr prediction previous problem problems query question
    questions ram reaction reason recommendation reply request response result results screen
    secret spelling suggestion suspicion take test tests that theory thing things this thought
    thoughts to token trick truth try turn understanding upload variable verdict view vote was
    we week weekend were what which who wish worry you
    """
)

# Attributes whose value may be a plain lower-case word: "my seat is aisle".
LABELS = _words(
    """
    alias allergies allergy branch browser channel city codename color colour country currency
    diet distro editor format framework handle hometown language method name nationality
    nickname occupation os preference profession pronouns region role seat shell size surname
    theme tier timezone title type unit units username
    """
)

# Attributes that make "the ..." a fact about the speaker's affairs, not about the world.
ATTRIBUTES = LABELS | _words(
    """
    address appointment budget client code contact cutover database date deadline demo
    destination domain email host hostname id kickoff launch lead limit meeting network number
    owner phone plan port project provider release rent repo repository reviewer salary server
    standup supplier timeout url vendor venue version
    """
)

# A value that starts with one of these points elsewhere, negates, or describes a state.
NOT_VALUES = _words(
    """
    above afraid again ahead all almost already also always another any anything anywhere as at
    away awesome awful back bad been behind being below best better big bigger bit blank both
    brilliant broken buggy busy by cheap clean clear cold comfy common consistent cool correct
    crap crazy dead different difficult dirty disaster done down dry due dumb each early easy
    either else empty even everything excellent false fantastic fast faster fewer fine first
    flaky for former free from full fun funny garbage getting glad going gone gonna good great
    happy hard he her here hidden high him his horrible hot how huge i important in inconsistent
    incorrect into invalid irrelevant it it's its joke junk just kind laggy large last late
    later latter least less like little live long longer lost lot loud lovely low mad me mess
    messy mine more most much my n/a neither never new next nice nightmare no noisy none nor not
    nothing now odd of off offline often ok okay old on one ones online only open other others
    our ours out over pain perfect popular pretty previous private quick quiet quite rare rather
    ready really right rubbish sad safe same second secret secure set she short shorter silly
    similar simple slow slower small smaller so some somebody someone something sometimes
    somewhere soon sorry sort still strange stuck stupid such super sure taken tbd terrible than
    that their them there these they third this those through tight tiny to toast today tomorrow
    tonight too tough trash tricky true ugly unclear under unique unknown unusual up us usually
    valid very visible warm way we weird wet what whatever when where which who why with without
    wonderful worse worst wrong yesterday you your yours
    """
)

# Capitalised by rule rather than because they name someone.
NOT_NAMES = _words(
    """
    asap friday monday saturday sunday thursday tuesday wednesday
    """
)

# Numbers that people spell out. "One" is too often a pronoun.
SMALL_NUMBERS = _words(
    """
    eight eleven fifteen fifty five forty four hundred nine seven six sixty ten thirty three
    twelve twenty two
    """
)

# Objects that turn "I prefer" or "I'm allergic to" into a remark on the conversation or a joke.
FIGURATIVE = _words(
    """
    answer approach bullshit drama exercise meetings mondays mornings nonsense option options
    people stupidity version wording work
    """
)
