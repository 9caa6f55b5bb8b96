from jinja2 import DictLoader, Environment

from heldout.views.compiled import CompiledTemplates


def test_a_kept_template_is_used_only_with_the_same_source_and_code(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)

    def drawn(source, version, autoescape, folder=tmp_path):
        kept = CompiledTemplates(version)
        kept.directory = str(folder)
        loader = DictLoader({"page": source})
        environment = Environment(loader=loader, autoescape=autoescape, bytecode_cache=kept)
        return environment.get_template("page").render(text="<")

    assert drawn("{{ text }}", "1", False) == "<"
    assert drawn("{{ text }}", "1", True) == "<"  # as it was compiled before
    assert drawn("{{ text }}", "2", True) == "&lt;"
    assert drawn("{{ text }}!", "2", True) == "&lt;!"
    assert drawn("{{ text }}", "2", True, tmp_path / "missing") == "&lt;"
