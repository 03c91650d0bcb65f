from hubbub.settings.section import Section


class QuerySettings(Section):
    pass
