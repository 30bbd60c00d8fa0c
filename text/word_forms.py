"""Forms of an English word that stemming does not bring together, such as "buy" and "bought"."""

# The plain form comes first.
GROUPS = [
    forms.split()
    for forms in """become became,begin began begun,break broke broken,bring brought,build built,
    buy bought,catch caught,child children kid kids,choose chose chosen,come came,draw drew drawn,
    drink drank,drive drove driven,eat ate eaten,fall fell,father dad,feel felt,fight fought,
    find found,fly flew flown,forget forgot forgotten,get got gotten,give gave given,
    go went gone goes,grow grew grown,hear heard,hold held,keep kept,know knew known,lead led,
    leave left,lose lost,make made,man men,mean meant,meet met,mother mom mum,pay paid,
    photo pic pics picture pictures photograph,ride rode,run ran,say said,see saw seen,sell sold,
    send sent,sing sang sung,sleep slept,speak spoke spoken,spend spent,stand stood,swim swam,
    take took taken,teach taught,tell told,think thought,throw threw thrown,wear wore,win won,
    woman women,write wrote written""".split(",")  # noqa: SIM905
]
_GROUP_OF = {form: group for group in GROUPS for form in group}


def forms_of(word: str) -> list[str]:
    """The word itself, and then its other forms."""
    return [word, *(form for form in _GROUP_OF.get(word, ()) if form != word)]
