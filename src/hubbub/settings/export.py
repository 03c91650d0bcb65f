from hubbub.settings.section import Section


class ExportSettings(Section):
    pass
