<?xml version="1.0" encoding="UTF-8"?>
<c:Document xmlns:c="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><c:BkToCstmrStmt>
  <c:GrpHdr><c:MsgId>1</c:MsgId><c:CreDtTm>2027-03-06T02:00:00+01:00</c:CreDtTm></c:GrpHdr>
  <c:Stmt>
    <c:Id> 2027-45 </c:Id>
    <c:Acct><c:Id><c:IBAN>DE89370400440532013000</c:IBAN></c:Id></c:Acct>
    <c:Bal>
      <c:Tp><c:CdOrPrtry><c:Cd>PRCD</c:Cd></c:CdOrPrtry></c:Tp>
      <c:Amt Ccy="EUR">100</c:Amt><c:CdtDbtInd>CRDT</c:CdtDbtInd><c:Dt><c:Dt>2027-03-04</c:Dt></c:Dt>
    </c:Bal>
    <c:Bal>
      <c:Tp><c:CdOrPrtry><c:Cd>CLBD</c:Cd></c:CdOrPrtry></c:Tp>
      <c:Amt Ccy="EUR">34.55</c:Amt><c:CdtDbtInd>DBIT</c:CdtDbtInd><c:Dt><c:Dt>2027-03-05</c:Dt></c:Dt>
    </c:Bal>
    <c:Ntry>
      <c:Amt Ccy="EUR">119.04</c:Amt><c:CdtDbtInd>DBIT</c:CdtDbtInd><c:Sts><c:Cd>BOOK</c:Cd></c:Sts>
      <c:BookgDt><c:DtTm>2027-03-05T23:30:00-05:00</c:DtTm></c:BookgDt>
      <c:AcctSvcrRef>B1</c:AcctSvcrRef>
      <c:NtryDtls>
        <c:Btch><c:PmtInfId>FILE-1</c:PmtInfId></c:Btch>
        <c:TxDtls>
          <c:Refs><c:InstrId>INSTRUCTION-1</c:InstrId><c:EndToEndId> PAYMENT-1 </c:EndToEndId></c:Refs>
          <c:Amt Ccy="EUR">19.99</c:Amt>
          <c:RltdPties><c:Cdtr><c:Pty><c:Nm>M&#252;ller &amp; Søn</c:Nm></c:Pty></c:Cdtr></c:RltdPties>
        </c:TxDtls>
        <c:TxDtls>
          <c:Refs><c:EndToEndId>NOTPROVIDED</c:EndToEndId></c:Refs>
          <c:AmtDtls><c:InstdAmt><c:Amt Ccy="USD">110</c:Amt></c:InstdAmt><c:TxAmt><c:Amt Ccy="EUR">99.05</c:Amt></c:TxAmt></c:AmtDtls>
          <c:RmtInf><c:Ustrd><![CDATA[payout <2>]]></c:Ustrd></c:RmtInf>
        </c:TxDtls>
      </c:NtryDtls>
    </c:Ntry>
    <c:Ntry>
      <c:Amt Ccy="EUR">14.99</c:Amt><c:CdtDbtInd>CRDT</c:CdtDbtInd><c:RvslInd>true</c:RvslInd><c:Sts>BOOK</c:Sts>
      <c:BookgDt><c:Dt>2027-03-05</c:Dt></c:BookgDt>
      <c:NtryDtls><c:TxDtls>
        <c:Refs><c:EndToEndId>PAYMENT-1</c:EndToEndId></c:Refs>
        <c:RtrInf><c:Rsn><c:Cd>AC04</c:Cd></c:Rsn><c:AddtlInf>Konto erloschen</c:AddtlInf></c:RtrInf>
      </c:TxDtls></c:NtryDtls>
    </c:Ntry>
    <c:Ntry>
      <c:Amt Ccy="EUR">30.5</c:Amt><c:CdtDbtInd>DBIT</c:CdtDbtInd><c:Sts>BOOK</c:Sts>
      <c:ValDt><c:Dt>2027-03-05</c:Dt></c:ValDt>
      <c:NtryDtls><c:Btch><c:MsgId>FILE-2</c:MsgId></c:Btch></c:NtryDtls>
      <c:AddtlNtryInf>Batch of 3</c:AddtlNtryInf>
    </c:Ntry>
    <c:Ntry><c:Amt Ccy="EUR">500.00</c:Amt><c:CdtDbtInd>CRDT</c:CdtDbtInd><c:Sts>PDNG</c:Sts></c:Ntry>
  </c:Stmt>
</c:BkToCstmrStmt></c:Document>
