"""A support agent, with its prompts in its code."""

import logging
from textwrap import dedent

from agents import Agent, Runner, function_tool

SYSTEM_PROMPT = dedent("""\
    You answer questions about orders for a small bicycle shop.
    Look an order up before you say anything about it.
    If you are not sure, say so, and offer to ask a mechanic.
    """)


@function_tool
def find_order(number: str) -> str:
    """Look up an order by the number on its receipt."""
    logging.info("The agent has asked for an order by its number")
    return f"{number}: shipped"


def answer(customer: str, question: str) -> str:
    agent = Agent(name="support", instructions=SYSTEM_PROMPT, tools=[find_order])
    prompt = f"{customer} asks: {question} Be brief."
    return str(Runner.run_sync(agent, prompt).final_output)
