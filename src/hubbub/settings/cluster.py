from hubbub.settings.section import Section


class ClusterSettings(Section):
    pass
