from .check import ContractError as ContractError
from .check import Report as Report
from .check import check_method as check_method
