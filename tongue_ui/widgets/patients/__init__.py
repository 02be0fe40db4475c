"""Who a patient is: what Patient, Photos and Study show and correct alike."""
