"""What people do to a job's grades: marks, corrected references and regrading."""
