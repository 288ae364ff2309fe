"""One module or package for each agent framework. Importing this package loads none of them."""
