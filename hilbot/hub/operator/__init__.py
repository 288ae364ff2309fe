"""What an operator does: to requests, to tokens and to the rules in force."""
