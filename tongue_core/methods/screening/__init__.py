"""Models that give a whole photo a class and a referral decision."""
