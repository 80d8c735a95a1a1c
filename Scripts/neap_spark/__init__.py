"""Runs a Neap definition on Apache Spark, which schedules, shuffles and retries while `neap` does the operators."""
