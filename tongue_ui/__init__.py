"""The page shell and the widgets that pages share."""
