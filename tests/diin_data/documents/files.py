from diin_data.reading.documents import document_of


def said(data, name):
    return [sentence.text for sentence in document_of(data, name).said]


def sentence(document, words):
    (found,) = (sentence for sentence in document.said if words in sentence.text)
    return found


def context(document, words):
    return [above.text for above in sentence(document, words).context]
