"""A LangChain chain whose last step checks its answer against the retrieved documents."""

from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableParallel, RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore

import diin_tf

# These two stand for your own, so that the example needs no account.
llm = FakeListChatModel(responses=["The crossing takes 50 minutes. Parking at the pier is free."])
retriever = InMemoryVectorStore.from_texts(
    ["The crossing takes 50 minutes.", "Parking at the pier costs €6 a day."],
    DeterministicFakeEmbedding(size=8),
).as_retriever()

checker = diin_tf.load("pretrained-large")
prompt = ChatPromptTemplate.from_template("Answer from these: {documents}\n\n{question}")
chain = (
    RunnableParallel(documents=retriever, question=RunnablePassthrough())
    .assign(answer=prompt | llm | StrOutputParser())
    .assign(check=lambda run: checker.check(run["answer"], run["documents"], run["question"]))
)

for claim in chain.invoke("How long is the crossing, and can I park?")["check"].claims:
    print(f"{claim['verdict']}: {claim['text']}")
