"""The fruit-salad dialogue of Wall et al. 2017: fifteen questions, answered with the head alone.

Start `headcue run --mode nod-back`, then this. Put your speech synthesiser in `say`.
"""

import argparse
import random

from headcue.client import Client

FRUIT = "apples bananas cherries grapes kiwis mangoes oranges peaches pears strawberries"
NOT_FRUIT = "mushrooms onions potatoes sausages spaghetti"


def say(text: str) -> None:
    print(text, flush=True)


def ask(client: Client, question: str, wait_s: float) -> bool | None:
    """Asks a second time if need be. None if that gets no answer either."""
    say(question)
    answer = client.wait_for_answer(wait_s)
    if answer.reply == "nobody visible":
        say(f"I cannot see you. Please face my camera. {question}")
        answer = client.wait_for_answer(wait_s)
    elif answer.reply == "no answer":
        say(f"You can nod, or shake your head. {question}")
        answer = client.wait_for_answer(wait_s)
    return {"yes": True, "no": False}.get(answer.reply)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="where the broker is")
    parser.add_argument("--port", type=int, default=5556, help="its port for subscribers")
    parser.add_argument("--wait", type=float, default=5, help="seconds for each answer")
    options = parser.parse_args()
    foods, salad = f"{FRUIT} {NOT_FRUIT}".split(), []
    random.shuffle(foods)

    with Client(host=options.host, subscribe_port=options.port) as client:
        say("I have been shopping, and I need your help with a fruit salad.")
        for food in foods:
            wanted = ask(client, f"Can I put {food} in it?", options.wait)
            if wanted:
                salad.append(food)
                say("Good, in they go." if food in FRUIT.split() else "Really? As you wish.")
            else:
                say("Never mind." if wanted is None else "All right, I will leave that out.")
    say(f"Thank you. My salad has {', '.join(salad) or 'nothing in it'}.")


if __name__ == "__main__":
    main()
