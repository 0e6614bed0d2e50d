"""Terms that name groups of people: a built-in list, finding them in a text, and exchanging them."""
