from hubbub.settings.section import Section


class SourcesSettings(Section):
    pass
