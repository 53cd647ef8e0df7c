"""Lets people check and change a job's grades, by marking answers, correcting references and regrading."""
