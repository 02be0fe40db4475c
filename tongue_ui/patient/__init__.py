"""The Patient page: one patient's visits and lesions. It needs no model."""
