"""How a model and its certificate were made, in words for someone who has not used pytsvm."""

from pytsvm.certificates import Certificate, confidence, percent_up

_METHODS = {
    "holdout": "Hold-out. The model never saw the certifying rows, and its errors on them were "
    "counted.",
    "pick-to-learn": "Pick-to-learn. The model also learnt from the certifying rows that it got "
    "wrong, and the bound pays for each of them.",
    "pac-bayes": "PAC-Bayes. The bound follows from the model's margins on the certifying rows.",
    "prior-pac-bayes": "PAC-Bayes with a learnt prior. The bound follows from the model's margins "
    "on the certifying rows, and from how far those rows moved it.",
    "support-count": "The bound follows from the number of rows that decide the model.",
    "disagreement": "Disagreement. A first model's errors were counted on rows that it never saw. "
    "The bound adds how often the final model differs from it on unlabelled rows.",
}
_SEEDS = {"data": "derived from the rows", "given": "as given", "random": "drawn at random"}


def making_facts(certificate: Certificate) -> list[tuple[str, str]]:
    record = certificate.record
    facts = [("Proof", _METHODS[certificate.method]), ("Confidence", confidence(certificate.delta))]
    if record.seed is None:
        return [("Model", "It came fitted, and nothing was learnt from these rows."), *facts]
    settings = [_setting(name, value) for name, value in (record.params or {}).items()]
    model = f"{record.model} ({', '.join(settings)})" if settings else record.model
    if record.n_tuning:
        model += f", the best of {record.n_searched:,} candidates on {record.n_tuning:,} rows"
    split = f"{record.n_prior:,} were free to learn from, and {certificate.n_certifying:,} certify."
    if record.time is None:
        seed = _SEEDS[record.seed_origin or "given"]
        split += f" They were dealt out at random, with a seed {seed}."
    facts = [("Model", model), ("Rows", split), *facts]
    if certificate.gibbs_bound is not None:
        bound = percent_up(certificate.gibbs_bound)
        facts.append(("Gibbs bound", f"{bound}, on a randomised version of the model only"))
    return facts


def _setting(name: str, value: object) -> str:
    shown = f"{value:.4g}" if isinstance(value, float) else value
    return f"{name.rpartition('__')[2]} = {shown}"
