"""The tasks of the Inspect AI logs."""

import os

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.scorer import Score, accuracy, choice, includes, match, mean, model_graded_qa, scorer
from inspect_ai.solver import generate, multiple_choice, solver


@task
def sums(dies_at=None):
    samples = [Sample(id=number, input=f"What is {number} + 10?", target=str(number + 10)) for number in range(1, 5)]
    return Task(dataset=samples, solver=[die(dies_at), generate()], scorer=[match(numeric=True), includes()], epochs=2)


@solver
def die(sample_id):
    async def solve(state, _generate):
        if state.sample_id == sample_id:
            await anyio.sleep(2)  # The earlier samples are written meanwhile.
            os._exit(1)
        return state

    return solve


@task
def capitals():
    """Multiple choice and a conversation, with partial credit, a continuous score and two judges."""
    conversation = [
        ChatMessageUser(content="I am in Peru."),
        ChatMessageAssistant(content="Welcome."),
        ChatMessageUser(content="What is the capital?"),
    ]
    samples = [
        Sample(id="brazil", input="What is the capital of Brazil?", choices=["Rio", "Brasília"], target="B"),
        Sample(id="peru", input=conversation, choices=["Lima", "Cusco"], target="A"),
    ]
    scorers = [choice(), rubric(), model_graded_qa(model="openai-api/mock/judge"), model_graded_qa()]
    return Task(dataset=samples, solver=multiple_choice(), scorer=scorers)


@scorer(metrics={"facts": [accuracy()], "words": [mean()]})
def rubric():
    async def score(state, _target):
        return Score(value={"facts": "C" if state.sample_id == "brazil" else "P", "words": 2})

    return score
