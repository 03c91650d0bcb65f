from hubbub.settings.section import Section


class RulesSettings(Section):
    pass
