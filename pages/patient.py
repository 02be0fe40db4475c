from tongue_ui import session
from tongue_ui.patient import page

page.render(session.current_study())
