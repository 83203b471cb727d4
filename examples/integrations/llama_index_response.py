"""Checks a LlamaIndex response against its source nodes."""

from llama_index.core import Document, SummaryIndex
from llama_index.core.llms import CompletionResponse, MockLLM

import diin_tf


class FixedAnswer(MockLLM):
    """Stands for your own model, so that the example needs no account."""

    def complete(self, prompt: str, formatted: bool = False, **_: object) -> CompletionResponse:
        return CompletionResponse(
            text="The crossing takes 50 minutes. Parking at the pier is free."
        )


texts = ["The crossing takes 50 minutes.", "Parking at the pier costs €6 a day."]
index = SummaryIndex.from_documents([Document(text=text) for text in texts])
question = "How long is the crossing, and can I park?"
response = index.as_query_engine(llm=FixedAnswer()).query(question)

checker = diin_tf.load("pretrained-large")
for claim in checker.check(str(response), response.source_nodes, question).claims:
    print(f"{claim['verdict']}: {claim['text']}")
