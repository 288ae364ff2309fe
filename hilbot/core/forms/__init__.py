"""Reading and checking what people enter in a form, or in an edit of an approval."""
